"""Every rule that holds only for English. Text in other languages does without them."""

import re

# Words

STEMMER = "porter"
"""Porter's algorithm is frozen, so stored stems match under every release of the stemmer."""
STOP_WORDS = """
a about above after again all also am an and any are as at be because been before being below
between both but by can cannot could did do does doing done down during each either else even
ever few for from further get gets getting got had has have having he her here hers herself him
himself his how i if in into is it its itself just let me might mine more most much must my
myself no nor not now of off on once only onto or other our ours ourselves out over own per quite
rather really same shall she should so some such than that the their theirs them themselves then
there these they this those though through to too under until up upon us very via was we were
what when where whether which while who whom whose why will with would yet you your yours
yourself s t im ive dont didnt doesnt isnt cant thats u ur
hey hi hello oh ok okay please pls thanks thank yeah yes yep sure wow lol haha um hmm btw
"""
ABBREVIATIONS = ("US", "IT")
"""In capitals these are no stop words."""
NEGATED_ENDINGS = ("n't", "n’t")
CLITIC = re.compile(r"['’](?:s|m|d|re|ve|ll)$", re.IGNORECASE)
LIGHT_WORDS = (
    "user assistant like love live work take use prefer want need go own play name call keep make "
    "usually currently"
)
"""They carry a fact without being it: of "lives in Berlin", only Berlin tells."""
OTHER_PEOPLE = re.compile(
    r"\b(?:he|she|they|wife|husband|partner|(?:grand|god)?(?:son|daughter|child|mother|father)"
    r"|kids?|mum|mom|dad|parents|sister|brother|(?:girl|boy)?friend|colleague|boss|neighbou?r"
    r"|aunt|uncle|cousin)\b",
    re.I,
)
JOINING_WORD = r"(?:and|but|while|whereas|although|because|so)"
ARTICLE = "the"
NAME_JOINTS = (" ", " of ", " de ")
FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|me|we|our)\b", re.IGNORECASE)

SURE_SIGN = re.compile(
    r"\b(?:the|and|you|your|my|what|which|how|when|where|who|why|with|that|this|have|does|did)\b",
    re.I,
)
"""Common words that other languages do not share."""

# Sentences

ABBREVIATION = (
    r"mrs?|ms|dr|prof|st|mt|jr|sr|vs|etc|approx|inc|ltd|co|corp|bros|dept|e\.g|i\.e|[ap]\.m|feat|ft"
    r"|vol"
)
PERSON = re.compile(
    rf"(?i:\b(?:my|our) (?:\w+ )??)?(?i:{OTHER_PEOPLE.pattern})(?:,? [A-Z]\w+)?|(?<=\w )[A-Z][a-z]+"
)
"""Names someone whom a later "he" or "she" may mean."""
ENDS_POINTING_BACK = re.compile(
    r"(?:\S+ ){1,5}(?:that|this|it|those|them)(?: again| any ?more| please)?\W*$", re.I
)
"""A short sentence like "Never do that", which means nothing alone."""
REFERS_BACK = re.compile(r"\W*(?:(?:and|but|so) )?(?:he|she|they|his|her|their|it|its)\b", re.I)
"""A sentence that opens like this means little without the one before it."""
OFFER = re.compile(
    r"\b(?:would you like|do you want|want me to|shall i|should i|like me to|anything else"
    r"|can i help|(?:does|did) (?:that|this)|any (?:other|more|further)|what do you think)\b",
    re.I,
)
"""The assistant's closing questions that ask for no fact."""

# Requests

POINTS_BACK = re.compile(
    r"^\W*(?:and|also|but|what about|how about)\b"
    r"|\b(?:it|that|those|them|they|he|she|him|her|ones?|there|again|instead|else)\b",
    re.IGNORECASE,
)
# "Tell me a joke" and "how do I boil an egg" could come from anyone.
PERSONAL = re.compile(
    r"\b(?:my|mine|our|ours|we)\b|(?<!tell )(?<!give )(?<!show )\b(?:me|us)\b"
    r"|(?<!do )(?<!can )(?<!should )\bi\b",
    re.IGNORECASE,
)
POINTERS = "one first second third last next previous another thing instead tell"
"""Words that pick something out of the previous turn, and say nothing themselves."""

# Secrets

SECRET_NAME = (
    r"pass(?:word|wd|phrase|code)|(?:api|access|private|secret|account|license|signing)[ _-]?key"
    r"|(?:api|auth|access|refresh|session|bearer|bot)[ _-]?token|(?:client|app|jwt)[ _-]?secret"
)
DOUBTFUL_SECRET_NAME = r"token|secret|(?<![a-z])(?:pass|pwd|pw|auth)|(?<=_)key"
"""These also name other things, so the value has to look the part."""
IS = "(?:is|was)"
STAND_IN = re.compile(
    r"pass(?:word|wd|phrase)?|pwd|secret|token|key|none|null|nil|true|false|string|bytes|boolean"
    r"|required|optional|unknown|hidden|redacted|masked|forgotten|wrong|incorrect|invalid|expired"
    r"|changed|missing|reset|example|placeholder|your|here|enter|my|the|new|old|an?|api|x+",
    re.I,
)
"""A value made only of these words stands in for a secret, or says something about one."""

# Dates

YESTERDAY = re.compile(r"\byesterday\b", re.I)
WEEKEND = "weekend"
_MONTH_NAMES = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
)
MONTHS = [name[:3] for name in _MONTH_NAMES.split("|")]
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
UNIT_DAYS = {
    "day": 1,
    "night": 1,
    "week": 7,
    "fortnight": 14,
    "weekend": 7,
    "month": 30,
    "year": 365,
}
COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5}
COUNTS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
NEAR_DAYS = {"yesterday": -1, "tomorrow": 1, "day before yesterday": -2, "day after tomorrow": 2}
PAST_TENSE = re.compile(
    r"^(?!.*\b(?:will|going to|booked|planned|scheduled|arranged)\b|.*['’]ll\b)"
    r".*\b(?:was|were|did|had|went|(?<!ve )(?<!has )got|saw"
    r"|met|came|took|flew|ran|left|made|bought|\w{2,}[^e\W]ed)\b"
)
"""It decides which way a weekday with no "last" or "next" points."""
STEPS = {"last": -1, "past": -1, "this": 0, "next": 1}

_MONTH = rf"{_MONTH_NAMES}|{'|'.join(MONTHS)}|sept"
_YEAR = r"(?:19|20)\d\d"
_UNIT = "|".join(UNIT_DAYS)
_SEASON = "|".join(SEASON_STARTS)
DATE = re.compile(
    r"(?<![\w/.-])(?:"
    rf"(?P<iso_year>{_YEAR})[-/年](?P<iso_month>\d\d?)(?:[-/月](?P<iso_day>\d\d?))?(?!\d)"
    r"|(?:(?P<lead>in|during|of|since|last|this|early|late|mid|from|until) )?"
    rf"(?:(?:(?P<day_before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b\.?"
    rf"(?: (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?|(?P<season>{_SEASON})\b)"
    rf"(?:(?:, ?| of | )(?P<year>{_YEAR})\b)?"
    rf"|(?:in|during|of) (?P<whole_year>{_YEAR})(?![\w/-])"
    rf"|(?P<near>{'|'.join(NEAR_DAYS)}|today|tonight|this (?:morning|afternoon|evening))\b"
    rf"|(?P<side>last|past|this|next) (?P<unit>{_UNIT}|{'|'.join(WEEKDAYS)})\b"
    rf"|(?P<ahead>in (?:a (?=few|couple))?)?(?P<count>\d{{1,3}}|{'|'.join(COUNTS)}) (?:of )?"
    rf"(?P<span>{_UNIT})s?\b(?: (?P<ago>ago|back)\b|(?(ahead)| from now))"
    rf"|(?<!every )(?<!each )(?:(?P<toward>for|until|till|by|to) |(?P<since>since) )?"
    rf"(?P<weekday>{'|'.join(WEEKDAYS)})\b(?!,? (?:the )?\d\d?(?:st|nd|rd|th| (?:{_MONTH})))"
    r"(?! (?:morning|lunchtime|afternoon|evening|night)s)"
    r")"
)
