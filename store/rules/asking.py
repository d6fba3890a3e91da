"""Whether the person's message asks for what an `unless-asked` rule is about. "Don't commit yet" does not."""

import re
from typing import Literal, NamedTuple

from .rule import Rule

Answer = Literal["no", "unclear", "yes"]
_ANSWERS: tuple[Answer, ...] = ("no", "unclear", "yes")

# In English, what stands before a word that is not asked for: a denial, perhaps of a list, or the person's own intent.
_DENIAL = r"(?:\b(?:do not|not to|no|never|dont|without|stop|avoid)|n['’]t) +(?!(?:\w+ +)?(?:work|care|matter))"
_NOT_ASKING = (
    rf"(?i){_DENIAL}(?:[\w-]+ +){{0,4}}\Z|{_DENIAL}(?:[\w-]+(?: \w+)?, +)+(?:\w+ +)?(?:(?:or|and) +)\Z"
    r"|\b(?:not|last|previous|latest|that|i['’]ll|i will|let me) +\Z|[a-z\d_-]\Z"
)
_ENGLISH = (
    r"\b(?:the|this|that|these|those|it|and|please|pls|now|then|with|your?|can|could|should|ahead|yes|when|after|first"
    r"|everything|changes?|good|great|looks|thanks|just|what|but|again|them|too|let['’]?s|separately|done)\b"
)
# Developers use these in any language, so they show none.
_BORROWED = r"\b(?:ok(?:ay)?|lgtm|git|commit|push|merge|rebase|amend|stage|add|fix|tests?|lint|tag|pr|main|all|to|go)\b"


class Language(NamedTuple):
    signs: str
    denials: str


_OTHERS = (
    Language(
        r"\b(?:bitte|und|jetzt|dann|das|alles|noch|mach\w*|nicht)\b", r"\b(?:nicht\w*|kein\w*|nie\w*|ohne|nein)\b"
    ),
    Language(r"\b(?:haz|hagas|ahora|los|cambios|esto|todo|puedes|todavía|aún)\b", r"\b(?:no|nunca|sin|ni|jamás)\b"),
    Language(r"\b(?:fa[çc]a|faz|agora|isso|tudo|pode|ainda|n[ãa]o|alterações)\b", r"\b(?:n[ãa]o|nunca|sem|nem)\b"),
    Language(r"\b(?:fais|faites|maintenant|les|tout|ça|peux|plaît|stp|pas)\b", r"\b(?:pas|jamais|sans|rien|non|ne)\b"),
    Language(r"\b(?:fai|fare|adesso|tutto|questo|puoi|ancora|modifiche)\b", r"\b(?:non|mai|senza|niente)\b"),
    Language(r"[а-яё]", r"\b(?:не|нет|ні|без|никогда|нельзя)\b"),
    Language(
        r"[\u3040-\u30ff]",
        r"ない|なく|ません|せず|ずに|[るすむ]な|禁止|不要|やめ|待っ|まだ|ダメ|だめ|駄目|なし|無し|後で|あとで|控え",
    ),
    Language(r"[\u4e00-\u9fff]", r"[不别別勿没沒无無甭]|禁止|[暂暫]|稍[后後]|我自己"),
    Language(r"[\uac00-\ud7af]", r"지\s*[마말]|말고|않|안\s*[돼되해하]|금지|없|아직|나중"),
)


def _answer(opening: str, closing: str) -> Answer:
    """`opening` and `closing` are the message before and after the words that the rule looks for."""
    before, after = re.split(r"[.;!?\n。；！？]", opening)[-1], re.split(r"[.;!?\n。；！？]", closing)[0]
    if re.search(_NOT_ASKING, re.split(r"(?i)\b(?:but|then|just|so) ", before)[-1]):
        return "no"
    sentence = f"{before} {after}".lower()
    if languages := [language for language in _OTHERS if re.search(language.signs, sentence)]:
        denials = "|".join(language.denials for language in languages)
        clause = f"{re.split('[,，、]', before)[-1]} {re.split('[,，、]', after)[0]}".lower()
        return "no" if re.search(denials, clause) else "unclear" if re.search(denials, sentence) else "yes"
    own_words = re.findall(r"[^\W\d_]+", re.sub(_BORROWED, " ", sentence))
    is_english = "".join(own_words).isascii() and re.search(_ENGLISH, f"{opening} {closing}".lower())
    return "yes" if is_english or not own_words else "unclear"


def asks_for(rule: Rule, message: str) -> Answer:
    """The answer is unclear in a language in which we cannot tell a request from a denial."""
    answers: list[Answer] = ["no"]
    for pattern in rule.unless_asked:
        for match in re.finditer(pattern, message, re.IGNORECASE | re.MULTILINE):
            opening, closing = (
                message[max(match.start() - 200, 0) : match.start()],
                message[match.end() : match.end() + 200],
            )
            answers.append(_answer(opening, re.sub(r"^[a-z]+", "", closing)))
            if answers[-1] == "yes":
                return "yes"
    return max(answers, key=_ANSWERS.index)
