"""Whether the person's message asks for what an `unless-asked` rule is about. "Don't commit yet" does not."""

import re
from typing import Literal

from .rule import Rule

Answer = Literal["no", "unclear", "yes"]
_ANSWERS: tuple[Answer, ...] = ("no", "unclear", "yes")

# In English, a denial of all that follows in its clause, and what shows that the words name a thing or a plan.
_DENIAL = r"(?:\b(?:not|no|never|dont|without|stop|avoid|skip|hold off)|n['’]t)\b"
_DENIAL += r"(?! (?:\w+ )?(?:work|care|matter|forget))"
_NOT_ASKING = r"\b(?:last|previous|latest|that|i['’]ll|i will|let me) +\Z|[a-z\d_-]\Z"
# What an English request has before the words and after them. Anything else may be a question, or another language.
_LEADS = (
    r"(?:^|[,:(]|[-–—] |&&|\+|\b(?:and|then|but|so|just|please|pls|now|ok|okay|yes|also|lgtm|first|finally|ahead"
    r"|yet|(?:can|could|would|will) you|you (?:can|may|should)|let['’]?s|(?:free|time|ready|you|good|forget|ok) to))"
    r" *(?:(?:make|create|do|open|run|cut|send|add|start) +(?:(?:an?|the|one|two) +(?:\w+ +)?)?)?(?:git +)?\Z"
)
_FOLLOWS = (
    r" *(?:\Z|[,:&+(-]|(?:it|this|that|these|those|the|them|your|my|our|all|every\w+|each|what\w*|changes"
    r"|and|then|please|pls|now|with|to|on|in|as|for|from|when|after|once|if|only|both|again"
    r"|too|separately|first|here|push)\b)"
)
_ENGLISH = (
    r"^\W*(?:ok|okay|yes|no|lgtm|fix|add|update|remove|delete|rename|refactor|run|test|lint|bump|stage|push)\b"
    r"|\b(?:the|this|that|it|and|please|now|then|with|your?|good|great|looks|thanks|just|done|when|after|if)\b"
)
# In the other languages that we read: what marks a request, and what a denial.
_REQUESTS = (
    r"\b(?:bitte|mach\w*|committe|haz|puedes|por favor|fa[çc]a|faz|pode|fais|faites|peux|stp|fai|puoi|per favore"
    r"|сделай\w*|закоммить\w*|пожалуйста)\b|して|お願い|しましょう|[帮幫]我|[请請]|一下|吧|해\s*[줘주]|하자"
)
_DENIALS = (
    r"\b(?:nicht\w*|kein\w*|nie\w*|ohne|nein|nunca|sin|ni|evit\w+|n[ãa]o|sem|nem|pas|jamais|sans|rien|non|ne|mai|senza"
    r"|не|нет|без|никогда|нельзя)\b|ない|なく|ません|せず|ずに|[るすむ]な|禁止|やめ|待っ|まだ|ダメ|だめ|後で|あとで"
    r"|[不别別勿没沒无無甭唔暂暫]|稍[后後]|지\s*[마말]|말고|않|안\s*[돼되해하]|금지|없|아직|나중"
)


def _answer(opening: str, closing: str) -> Answer:
    """`opening` and `closing` are the message before and after the words that the rule looks for."""
    before, after = re.split(r"[.;!?]\s|[\n。；！？]", opening)[-1], re.split(r"[.;!?\n。；！？]", closing)[0]
    clause = re.split(r"\b(?:but|then|just|so) ", re.sub(r"^\W*no, |\bif not\b", "", before))[-1]
    if re.search(_DENIAL, clause) or re.search(_NOT_ASKING, clause):
        return "no"
    if re.search(_DENIALS, f"{re.split('[,，、]', before)[-1]} {re.split('[,，、]', after)[0]}"):
        return "no"
    if re.search(_REQUESTS, f"{before} {after}"):
        return "unclear" if re.search(_DENIALS, f"{before} {after}") else "yes"
    is_english = not re.search(r"\w", before) or re.search(_ENGLISH, before) or re.match(_LEADS, before.strip() + " ")
    return "yes" if is_english and re.search(_LEADS, before) and re.match(_FOLLOWS, after) else "unclear"


def asks_for(rule: Rule, message: str) -> Answer:
    """The answer is yes only for what we can read as a request, and unclear where we can tell neither that nor a no."""
    typed = message.strip().lstrip("!$` ")
    if any(re.fullmatch(rf"{re.escape(command)}(?: (?:--?[\w=-]+|#?\d+))*`?", typed) for command in rule.command):
        return "yes"  # The message is the command itself.
    answers: list[Answer] = ["no"]
    for pattern in rule.unless_asked:
        for match in re.finditer(pattern, message, re.IGNORECASE | re.MULTILINE):
            opening, closing = (
                message[max(match.start() - 200, 0) : match.start()],
                message[match.end() : match.end() + 200],
            )
            opening, closing = (re.sub(r"[`*\"“”]", "", part.lower()) for part in (opening, closing))
            answers.append(_answer(opening, re.sub(r"^(?:s|ing|ting)\b", "", closing)))
            if answers[-1] == "yes":
                return "yes"
    return max(answers, key=_ANSWERS.index)
