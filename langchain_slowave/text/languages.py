"""Small word lists for the languages that are most written. Others do without them."""

import re

REFERS_BACK = re.compile(
    r"\W*(?:(?:(?:and|but|so) )?(?:he|she|they|his|her|their|it|its|er|seine?|elle|il(?! [yf])|él"
    r"|ella|ele|ela|lui|она?)\b|[他她彼])",
    re.I,
)
"""A sentence that opens like this means little without the one before it."""

STOP_WORDS = """
der das und ist ein eine einen dem den des zu von auf fur mit im ich sie er es wir wie wo wer
nicht sind mein meine mir mich bin habe hab auch aber oder noch nur kann bitte
el la los las un una y en de del que por para con mi se lo al como pero mas muy
le les et est du une je il mon ma mes pas pour dans avec sur qui ce au ne j l d c qu
o os um uma da na em eu meu minha nao com pra e di che sono
и в во на с со по к у о об из за от до для не что как это где кто я мы он она они а но ли же
"""
"""The commonest words of German, Spanish, French, Portuguese, Italian and Russian."""

ABBREVIATION = (
    r"bzw|bzgl|ggf|evtl|inkl|usw|vgl|(?-i:ca|z)|nr|fr|geb|tel|sra|srta|dra|ud|uds|ej|av|avda|mme|mlle"
    r"|cf|dott|[zdu]\. ?[bha]|т\. ?[едкп]|ул|руб"
)
_MONTH = r"j[aä]n|feb|mär|apr|ma[ij]|ju[nl]|aug|sep|okt|nov|de[zc]"
ORDINAL = re.compile(
    rf"(?<=\b(?:am|im) )\d\d?\.|(?<=\b(?:de[rnm]|vom|zu[mr]|das|die|ins|bis) )\d\d?\."
    rf"|\b\d\d?\.(?:\d\d?\.(?= [a-z])|(?= (?i:{_MONTH})(?:uar|ruar|z|il|[iy]|ust|\w*ber)?\b))"
)
"""A number whose full stop makes it "the third", and ends no sentence."""

SECRET_NAME = (
    r"passwort|kennwort|contrase[ñn]a|mot de passe|mdp|senha|palavra-passe|wachtwoord|hasło"
    r"|lösenord|şifre\w*|пароль|密码|密碼|口令|パスワード|비밀번호|비번|kata sandi|mật khẩu"
    r"|كلمة (?:السر|المرور)|पासवर्ड|api[ -]?(?:schlüssel|キー|密钥)|cl[ée] (?:d')?api"
    r"|cha?ve (?:d[ae] )?api|clave(?: api)?"
)
CODE_NAME = (
    r"pin|cv[vc]2?|geheimzahl|prüf(?:ziffer|nummer)|cryptogramme|暗証番号|安全码|セキュリティコード"
)
CODE = r"code|c[óo]digo|codice|код|コード|验证码"
OF = r"for|to|on|f[üu]rs?|vo[nm]|zum|d[eaoui]l?|para|pra|pour|per|voor|от|для"
IS = (
    r" (?:ist|war|lautet|es|era|est|c['’]est|é|è|e|to|är|это|adalah|là|هي|[—–-]):? "
    r"| ?(?:就?是|为|為|は|[는은])[、,：:]?"
)
