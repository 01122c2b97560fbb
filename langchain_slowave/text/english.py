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
ONLY_ENGLISH = (
    "the and with from this that what how why which between about you have are your i'm i've it's"
)
"""Common words that no other large language shares."""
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

# Sentences

ABBREVIATION = re.compile(
    r"\b(?:mrs?|ms|dr|prof|st|mt|jr|sr|vs|etc|approx|inc|ltd|co|corp|bros|dept|e\.g|i\.e|[ap]\.m"
    r"|feat|ft|vol)$",
    re.I,
)
"""A full stop after one of these ends no sentence."""
CHANGE_OR_RULE = re.compile(
    r"\b(?:now|never|always|no longer|any ?more|since|these days|instead|only|every|actually"
    r"|used to)\b",
    re.I,
)
REFERS_BACK = re.compile(r"\W*(?:(?:and|but|so) )?(?:he|she|they|his|her|their|it|its)\b", re.I)
"""A sentence that opens like this means little without the one before it."""
_PRETENDING = (
    r"pretend\w*|role[- ]?play\w*|in character|(?:let['’]?s|just) (?:say|imagine|suppose)"
    r"|^\W*(?:imagine|suppose)|hypothetical\w*|let(?:['’]?s| us) play|mock interview"
    r"|i(?:['’]ll| will) (?:play|be) (?:the (?:role|part)|an? )|not real|made[- ]up"
    r"|from the (?:perspective|point of view)|(?:is|for) (?:a |my )?(?:story|fiction|novel|script)"
)
PRETENDING = re.compile(rf"\b(?:{_PRETENDING})\b", re.I)
"""What the user says after this, in later messages too, may be a part that they play."""
DONE_PRETENDING = re.compile(
    r"\b(?:out of character|in real life|for real|(?:stop|end|enough|done)\b.{0,20}"
    r"\b(?:pretend|role|game|practi[cs]))",
    re.I,
)
FRAMING = re.compile(
    rf"\b(?:{_PRETENDING}|translate|proofread|paraphrase|rephrase|tl;?dr|forwarded"
    r"|(?:re-?write|revise|edit|correct|check|fix|summari[sz]e|reply to|respond to|answer)"
    r" (?:this|these|the following|the text|(?:the |my )?(?:grammar|spelling|english)))\b",
    re.I,
)
"""What follows this in a message is material, and may not be about the user."""
OFFER = re.compile(
    r"\b(?:would you like|do you want|want me to|shall i|should i|like me to|anything else"
    r"|can i help|(?:does|did) (?:that|this)|any (?:other|more|further)|what do you think)\b",
    re.I,
)
"""The assistant's closing questions that ask for no fact."""
PLEASANTRY = re.compile(
    r"^\W*(?:thanks?|thx|cheers)\b|\b(?:ideas?|suggestions?|tips?|advice|options|points?)\b"
    r"|\bsounds? (?:good|great|like|perfect|\w+ful|\w+ing|\w+tic)\b",
    re.I,
)
"""A short reply that thanks or praises, and so does not answer the question before it."""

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
_TELLING = (
    r"gave|told|said|suggested|recommended|mentioned|wrote|listed|showed|sent|provided|made|taught"
    r"|shared|explained|described|drafted|proposed|picked|chose|named|called|came up with|found"
    r"|created|outlined|advised|offered|generated|put together|worked out|were (?:say|tell)ing"
)
_TELL = (
    r"give|tell|say|suggest|recommend|mention|write|list|show|send|provide|make|teach|share"
    r"|explain|describe|draft|propose|pick|choose|name|call|come up with"
)
ASKS_FOR_REPLY = re.compile(
    rf"\b(?:you|u)(?:['’]d|['’]ve| had| have| once| just| also)? (?:{_TELLING}|given|written)\b"
    rf"|\bdid (?:you|u) (?:{_TELL})\b"
    rf"|\b(?:what|which) (?:was|were)\b.{{0,60}}\b(?:you|u) (?:{_TELL})\b"
    r"|\byour (?:(?:earlier|previous|last|old) \w+|answer|reply|recipe|list|draft|plan|version)\b"
    r"|\bwhat (?:was|were) your\b"
    r"|\bremind me (?:of|about|what|which|who|how|where)\b(?![^.?!]{0,40}\b(?:my|i|our)\b)"
    r"|\b(?:previous|earlier|last|our|that) (?:conversation|chat|discussion)\b"
    r"|\bwe (?:discussed|talked about|came up with|outlined|wrote|made|drafted|went over)\b"
    r"|\b(?:that|the|those|same)\b.{1,50}\b(?:again|once more|from (?:before|earlier|last \w+))\b",
    re.I,
)
"""The request is about something that the assistant said."""
ASKS_TO_CARRY_ON = re.compile(
    r"\b(?:where (?:were|was|did) (?:we|i)\W*(?:$|stop|leave|get|up to)|(?:left|leave) off"
    r"|pick (?:(?:it|this|that|things) )?(?:back )?up\W*(?:$|where|from|again)"
    r"|(?:what|where) (?:did|were|was|have) we (?:been )?(?:talk|discuss|do|work|chat|say|cover)"
    r"|last (?:time|session|conversation|chat)\b|recap\b|catch me up)"
    r"|(?:^\W*|let['’]?s |please |we |ok,? )(?:continue|carry on|keep going|resume\W*$|go on\W*$)",
    re.I,
)
ASKS_TO_FORGET = re.compile(
    r"\b(?:forget|erase|delete|remove|wipe|(?:don['’]?t|do not) (?:remember|keep|store))\b", re.I
)
TALK = (
    "remind remember recall tell told give gave given say said mention suggest recommend provide "
    "previous earlier last conversation chat discuss discussion talk wonder want follow going "
    "back looking confirm clarify check"
)
"""Words about the conversation itself, which say nothing of what was in it."""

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
UNIT_DAYS = {"day": 1, "night": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}
TIME_WORDS = " ".join([_MONTH_NAMES.replace("|", " "), *WEEKDAYS, *UNIT_DAYS, "ago"])
COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5}
COUNTS |= {"six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
NEAR_DAYS = {"yesterday": -1, "tomorrow": 1}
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
    r"|(?P<near>yesterday|today|tonight|tomorrow|this (?:morning|afternoon|evening))\b"
    rf"|(?P<side>last|past|this|next) (?P<unit>{_UNIT}|{'|'.join(WEEKDAYS)})\b"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(COUNTS)}) (?:of )?(?P<ago>{_UNIT})s? (?:ago|back)\b"
    r")"
)
