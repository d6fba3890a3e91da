"""Shared by the tests of uses."""


def gate(me, name, **fields):
    reply = me.hook("PreToolUse", tool_name="Skill", tool_input={"skill": name}, **fields)
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def load(me, *names):
    me.hook("UserPromptSubmit", prompt="go")
    for name in names:
        me.hook("PostToolUse", tool_name="Skill", tool_input={"skill": name})


def record(me, name="deploy"):
    skill = me.skill(name)
    return skill["uses"], skill["corrections"]
