"""The local rule for judging the message that follows a skill's use. It answers `unclear` when unsure.

Words such as "undo" or "wrong" are common in new requests, so a complaint counts only by its grammar: it points
back at the work ("that", "you"), opens the message, or reports a state of affairs.
"""

import re

_IT = r"(?:that|this|it|those|these|them|everything|all of (?:it|that|this))"
_BAD = r"(?:wrong|incorrect|broken|useless|garbage|nonsense|worse|backwards|a mess|terrible|awful|bad|off|outdated)"
_VERDICTS = (
    r"^(?:(?:oh|ugh|hmm+|um+|uh|wait|sorry)\W+)*(?:no+|nope|nah|wrong|incorrect|stop|ugh+|argh+|wtf|nein|non|нет)(?:\W*$|\s*[,.!:;-]| no\b| stop\b| that| not | wrong| dont| use )",
    r"^(?:(?:please|pls|just|ok|now|no|can you|could you)\W+)*(?:undo|revert|redo|roll ?back|retry|abort)(?:\W*$|\W+(?:pls|please|now|what you|your|the (?:last|change|edit)))",
    rf"\b(?:undo|revert|redo|scrap|discard|reverse) {_IT}\b|\b(?:roll|put|change|set|switch) {_IT} back\b|\bback {_IT} out\b|\b(?:start|do it) over\b|\btry (?:that |it )?again\b",
    rf"\b{_IT}(?:s| is| was| are| were| looks| seems)(?: (?:all|just|so|completely|totally|still|the|way|plain))* {_BAD}\b",
    rf"\b{_IT}(?:s not| is not| isnt| wasnt| was not| doesnt look| does not look) (?:\w+ )?(?:what|how|right|correct|it|the|where|working|ok|good)\b",
    r"^not (?:quite|that|like|what|this|there|right|really|even|the|good)\b|^wrong \w+|\bnot what (?:i|we) ",
    r"\byou(?:ve| have)?(?: (?:just|also|completely|totally|still|accidentally))* (?:broke|broken|forgot|forgotten|missed|skipped|ignored|overwrote|wiped|messed|screwed|ruined|misunderstood|misread|left out|didnt|did not|shouldnt|should have|were(?:nt| not)? (?:supposed|meant)|never|lost|clobbered)\b",
    r"\bwhy (?:on earth |the hell )?(?:did|would|didnt|have|are) you\b|\bwho (?:told|asked) you\b|\bwhat (?:have you done|did you do)\b|^did i (?:say|ask|tell)",
    r"\bi (?:\w+ )?(?:told you|said|asked (?:for|you)|meant|didnt (?:ask|want|say)|did not (?:ask|want|say)|never (?:asked|said)|was expecting|expected)\b",
    r"\bstill (?:fail|broke|wrong|crash|not |doesnt|isnt|getting|the same|red\b|error|throw)|\bsame (?:error|problem|failure)\b",
    rf"\b{_IT} (?:\w+ )?(?:(?:didnt|doesnt|did not|does not) (?:work|help|fix|compile|build|run)|broke|failed|crashed|made (?:it|things) worse)|^(?:didnt|doesnt) work",
    r"\b(?:should(?:nt| not)? have (?:been|gone|used|kept|\w+ed)|(?:was|were)(?:nt| not)? supposed to)\b",
    r"\b(?:used|edited|changed|picked|deleted|pushed to|deployed to|went to|modified|touched|updated|ran|in|on) the wrong\b",
    r"^(?:(?:please|actually)\W+)?(?:use|do it with) [\w .-]{1,30}(?: instead\b|, not )|^(?:please )?(?:dont|do not|never|stop) (?:do|doing|touch|touching) (?:that|this)\b",
    r"\b(?:falsch\w*|rückgängig|incorrect[oa]|equivocad[oa]|deshaz|errado|sbagliato|неправильно|отмени)\b|no es lo que|pas ce que|no funciona|ne marche pas|funktioniert nicht|違い|違う|間違|元に戻|不对|错了|撤销|틀렸|👎",
)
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
    r"|dropping|deleting|down|red|twice|yet|unfortunately|hmm+|oh|wow|aber|nicht|pero|mais)\b|🙄|\.\.\."
)
_RETRACTED = r"\bno (?:need|problem|worries|complaints|issues|rush)\b|\bmy (?:bad|mistake|fault)\b|\bi was wrong\b|\bnot bad\b|\bnever ?mind\b"


def judge(message: str) -> str:
    """`clean`, `corrected` or `unclear`."""
    plain = " ".join(re.sub(r"(?s)```.*?(?:```|$)|['’]", "", message[:1500].lower()).split())
    if re.search(_RETRACTED, plain):
        return "unclear"
    if any(re.search(pattern, plain) for pattern in _VERDICTS):
        return "corrected"
    if re.search(_DOUBT, plain):
        return "unclear"
    return "clean" if re.search(_PRAISE, plain) or re.search(_MOVES_ON, plain) else "unclear"
