"""Whether the person's message asks for what an `unless-asked` rule is about. "Don't commit yet" does not."""

import re
from typing import Literal

from .rule import Rule

Answer = Literal["no", "unclear", "yes"]
_ANSWERS: tuple[Answer, ...] = ("no", "unclear", "yes")

# In English, a denial of all that follows in its clause, and what shows that the words name a thing or a plan.
_DENIAL = r"(?:\b(?:not|no|never|dont|without|stop|avoid|skip|hold off)|n['’]t)\b"
_DENIAL += r"(?! (?:\w+ )?(?:work|care|matter|forget))"
_DENIES_NOTHING = r"^\W*no(?:(?: \w+)* (?:needed|problems?|worries|issues|changes|comments))?, |\bif not\b"
_NOT_ASKING = (
    r"\b(?:last|previous|latest|that) +\Z|[a-z\d_-]\Z|\b(?:i['’]ll|i will|let me(?! know)) (?!.*(?:[,:–—]| - |\byou\b))"
)
_BY_THE_PERSON = r"(?: (?!and|but|so)\w+){0,2} myself\b"
# What makes the words a matter to ask about first, and what makes them a question.
_CONDITION = r"\b(?:(?:ask|tell|show|check with|wait|confirm)\b.*\b(?:before|until|unless)|whether)\b[^,]*\Z"
_QUESTION = r"\b(?:(?:did|do|have|are|were) you|(?:should|shall|can|did) (?:i|we))\b"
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
# In the other languages that we read: what marks a request just before the words or just after, and what a denial.
_PLEASE = r"\b(?:bitte|puedes|por favor|pode|peux(?:-tu)?|stp|puoi|per favore|пожалуйста)\b"
_REQUEST_BEFORE = (
    rf"(?:{_PLEASE},?|\b(?:mach\w*|ha(?:z|cer)|cre[ae]r?|fa(?:[çc]a|z|zer|is|ites|ire|i|re)|сделай\w*))"
    r"(?: (?:bitte|mal|jetzt|noch))*(?: (?:einen|den|un|el|um|o|le|il))? *(?:git +)?\Z"
    r"|(?:[帮幫]我|[请請])(?:把.*)? *(?:git +)?\Z|\bза\Z"
)
_REQUEST_AFTER = (
    rf"te\b|,? *{_PLEASE}| *(?:を?(?:作成)?|と\w+?)(?:して|お願い|しましょう)| *(?:代[码碼])?(?:一下|吧)"
    r"| *(?:[을를]?|하고 \w+?) *(?:해\s*[줘주]|하자)"
)
_VERB_ENDING = r"(?:t?e[nr]|t?e?ar|t?are)\b"
_DENIALS = (
    r"\b(?:nicht\w*|kein\w*|nie\w*|ohne|nein|nunca|sin|ni|evit\w+|n[ãa]o|sem|nem|pas|jamais|sans|rien|non|ne|mai|senza"
    r"|не|нет|без|никогда|нельзя)\b|ない|なく|ません|せず|ずに|[るすむ]な|禁止|やめ|待っ|まだ|ダメ|だめ|後で|あとで"
    r"|[不别別勿没沒无無甭唔暂暫]|稍[后後]|지\s*[마말]|말고|않|안\s*[돼되해하]|금지|없|아직|나중"
)


def _answer(opening: str, closing: str) -> Answer:
    """`opening` and `closing` are the message before and after the words that the rule looks for.

    `before` and `after` are the rest of their sentence, and `clause` the part of `before` that a denial can reach from.
    """
    before, after = re.split(r"[.;!?]\s|[\n。；！？]", opening)[-1], re.split(r"[.;!?\n。；！？]", closing)[0]
    clause = re.split(r"\b(?:but|then|just|so) ", re.sub(_DENIES_NOTHING, "", before))[-1]
    if re.search(_DENIAL, clause) or re.search(_NOT_ASKING, clause) or re.match(_BY_THE_PERSON, after):
        return "no"
    if re.search(_DENIALS, f"{re.split('[,，、]', before)[-1]} {re.split('[,，、]', after)[0]}"):
        return "no"
    is_polite_verb = re.search(_PLEASE, f"{before} {after}") and re.match(_VERB_ENDING, after)
    if is_polite_verb or re.search(_REQUEST_BEFORE, before) or re.match(_REQUEST_AFTER, after):
        return "unclear" if re.search(_DENIALS, f"{before} {after}") else "yes"
    if re.search(_QUESTION, clause.rpartition(",")[2]) or re.search(_CONDITION, clause):
        return "unclear"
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
