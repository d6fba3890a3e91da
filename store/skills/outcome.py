"""The local rule for judging the message that follows a skill's use. It answers `unclear` when unsure.

Words such as "undo" or "wrong" are common in new requests, so a complaint counts only by its grammar: it points
back at the work ("that", "you"), opens the message, or reports a state of affairs.
"""

import re

_IT = r"(?:that|this|it|those|these|them|everything|all of (?:it|that|this))"
_BAD = r"(?:wrong|incorrect|broken|useless|garbage|nonsense|worse|backwards|a mess|terrible|awful|bad)"
_END = r"(?: at all| anymore| for me| either| again| the (?:build|tests?))?(?:$|[,.!;:]| -)"
_VERDICTS = (
    r"^(?:(?:oh|ugh|hmm+|um+|uh|wait|sorry|no+|nope)\W+)*(?:wrong|incorrect|wtf)(?:\W*$|\s*[,.!:;])|^no+\W+(?:no+\W+no+|stop)\b",
    r"^(?:(?:please|pls|just|ok|now|no|can you|could you)\W+)*(?:undo|revert|redo|roll ?back)(?:\W*$|\W+(?:pls|please|what you|the last (?:change|edit)))",
    rf"\b(?:undo|revert|redo|scrap|roll back) (?:{_IT}|your \w+)(?: please| now)?(?:\W*$|[,.!;]| and )|\b(?:roll|put|change) {_IT} back\b|\bback {_IT} out\b",
    rf"\b{_IT}(?:s| is| was| are| were| looks| seems)(?: (?:all|just|so|completely|totally|still|the|way|plain))* {_BAD}\b",
    rf"\b{_IT}(?:s not| is not| isnt| wasnt| was not| doesnt look| does not look) (?:\w+ )?(?:what|how|right|correct|it|the|where|working|ok|good)\b",
    r"^(?:no+\W+)?not (?:quite|like that|even close)\b|^(?:no+\W+)?wrong (?:file|branch|one|place|folder|repo|format)\b|\bnot what (?:i|we) ",
    r"\byou(?:ve| have)?(?: (?:just|also|completely|totally|still|accidentally))* (?:broke|broken|forgot|forgotten|missed|skipped|ignored|overwrote|wiped|messed|screwed|ruined|misunderstood|misread|left out|didnt|did not|shouldnt|should have|were(?:nt| not)? (?:supposed|meant)|clobbered)\b(?! (?:\w+ )?(?:nothing|down|the record))",
    r"\bwhy (?:(?:on earth|the hell) (?:did|would)|would|didnt) you\b|\bwhy did you (?:delete|remove|touch|overwrite|push|skip|ignore)\b|\bwho (?:told|asked) you\b|\bwhat have you done\W*$|^did i (?:say|ask|tell)",
    r"\bi (?:already |just )?(?:told you (?:to|not|never)|didnt (?:ask|say)|did not (?:ask|say)|never (?:asked|said))\b|^(?:no+\W+)?i (?:said|asked for) .*\bnot\b",
    rf"^(?:(?:no+|nope|its?|is|thats?)\W+)*(?:still (?:fail\w*|broken|wrong|crash\w*|not working|doesnt work)|same (?:error|problem|failure)){_END}",
    rf"\b{_IT} (?:\w+ )?(?:(?:didnt|doesnt|did not|does not) (?:work|help|fix|compile|build|run)|broke|failed|crashed|made (?:it|things) worse){_END}|^(?:didnt|doesnt) work{_END}",
    rf"\b{_IT} (?:should(?:nt| not)? have (?:been|gone|used|kept)|(?:was|were)(?:nt| not)? supposed to)\b",
    r"(?:^|\b(?:you|it|that) )(?:used|edited|changed|picked|deleted|pushed to|deployed to|went to|modified|touched|updated|ran) the wrong\b",
    r"^(?:(?:no+|please)\W+)*(?:dont|do not|never|stop) (?:do|doing) that\b|^use [\w.-]+ instead\W*$",
)
# In other languages we cannot read what follows, so these count only as the whole message.
_WHOLE = (
    r"(?:das (?:ist|war) )?(?:ganz |völlig |leider )?falsch|(?:bitte )?mach das (?:bitte )?rückgängig|das funktioniert nicht"
    r"|(?:eso )?no es lo que (?:te )?(?:pedí|quería)|eso está mal|deshaz eso|(?:ce nest|cest) pas ce que (?:jai demandé|je voulais)"
    r"|(?:это )?неправильно|(?:それは?|全然)?(?:違う|違います|間違って(?:い?る|います))[よね]?|元?に?戻して(?:ください)?|不对|错了|重来|틀렸어요?"
)
# What turns a complaint round when it comes after it.
_REVERSAL = r"\b(?:but|though|better|sorry|of me|my end|by design|on purpose|as expected|youre right|fine|kidding)\b"
_PRAISE = (
    r"\b(?:thanks?|thx|ty|cheers|great|perfect|nice|awesome|excellent|lgtm|beautiful|brilliant|lovely|cool|good|love it"
    r"|works|worked|spot on|well done|ship it|all green|exactly what|fixed it|did the trick|looks right|super|danke"
    r"|merci|gracias|perfecto|parfait|obrigad[oa])\b|ありがとう|谢谢|👍|🎉|✅|^(?:ok(?:ay)?|yes|yep|yeah|sure|done|continue|go on)\W*$"
)
_MOVES_ON = (
    r"\b(?:as well|next|separately|follow-up)\W*$|^(?:(?:ok(?:ay)?|alright|and|also|please|now|next|then|can you|could you)\W+)*"
    r"(?:add|write|create|draft|implement|build|generate|commit|push|open|ship|merge|tag|publish|document|summari[sz]e"
    r"|lets|move on|moving on|on to|next|set up|update|bump|run|deploy|start|translate|prepare|schedule|show|explain|list"
    r"|switch|look at|help me|give me|tell me|have the|make an?|rename|refactor|install|review|carry on|keep going|go ahead"
    r"|which|how (?:do|can|would|should)|whats next|what about)\b"
)
# Anything that could be a complaint in disguise keeps a message from counting as clean.
_DOUBT = (
    r"\b(?:but|however|though|although|except|instead|again|back|actually|still|not|no|never|nothing|cannot|why"
    r"|(?:do|does|did|is|was|are|were|ca|wo|has|have|could|should|would)nt"
    r"|wrong|broke\w*|fail\w*|miss\w*|crash\w*|gone|lost|empty|blank|only|too|should|supposed|this time|properly"
    r"|myself|by hand|undo|revert|restore|you (?:just )?\w+ed|now (?:the|it|i|my|we|all|every\w*)|for \w+ing|anymore"
    r"|dropping|deleting|down|red|twice|yet|unfortunately|hmm+|oh|wow|aber|nicht|pero|mais|nope|nein|falsch\w*|rückgängig|mal)\b"
    r"|違|戻|でも|不对|错|👎|🙄|\.\.\."
)
# Quotations, conditions and questions about what may be so.
_NOT_STATED = r"""["“„「][^"”“」]*["”“」]|`[^`]*`|\b(?:if|when|whenever|whether|unless|in case|saying|says|why (?:it|this|that))\b[^.!?;]*"""
_NO_PRAISE = r"\b(?:not|no|isnt|doesnt|never) (?:\w+ )?(?:good|great|works|worked|exactly what)\b"
_RETRACTED = r"\bno (?:need|problem|worries|complaints|issues|rush)\b|\bmy (?:bad|mistake|fault)\b|\bi was wrong\b|\bnot bad\b|\bnever ?mind\b"


def _stands(verdict: re.Match[str], message: str) -> bool:
    """Whether a complaint is meant: not asked as a question, taken back, or mixed with praise."""
    before, after = message[: verdict.start()], message[verdict.end() :]
    is_question = re.match(r"[^.!]*\?", after) and not re.match(r"why|who|did i|what have|c\w+ you", verdict[0])
    praised = re.sub(_NO_PRAISE, "", re.split(r"\b(?:but|however)\b", before)[-1] + message[verdict.start() :])
    return not (is_question or before.endswith(": ") or re.search(_REVERSAL, after) or re.search(_PRAISE, praised))


def judge(message: str) -> str:
    """`clean`, `corrected` or `unclear`."""
    plain = " ".join(re.sub(r"(?s)```.*?(?:```|$)|['’]", "", message[:1500].lower()).split())
    if re.search(_RETRACTED, plain):
        return "unclear"
    stated = re.sub(_NOT_STATED, " … ", plain)
    if verdict := next(filter(None, (re.search(pattern, stated) for pattern in _VERDICTS)), None):
        return "corrected" if _stands(verdict, stated) else "unclear"
    if len(plain) < 80 and re.fullmatch(
        rf"👎+|(?:(?:nein|non?|нет|いや|いいえ)\W*)?(?:(?:{_WHOLE})[^\w?？]*){{1,3}}", plain
    ):
        return "corrected"
    if re.search(_DOUBT, plain) or any(re.search(pattern, plain) for pattern in _VERDICTS):
        return "unclear"
    return "clean" if re.search(_PRAISE, plain) or re.search(_MOVES_ON, plain) else "unclear"
