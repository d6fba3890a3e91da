# Written by `compounded install`. Every hook starts here, with the event as $1. It asks the worker of this agent's
# process, which `hooks/worker.py` describes, and runs Python itself whenever that gives no answer.
event=$1
FIND_PLUGIN
CHOOSE_PYTHON
else
  [ "$event" != SessionStart ] || echo '{"systemMessage": "compounded is not installed on this system, so no memory arrives and no rule holds. Install it here too, and run `compounded install`."}'
  exit 0
fi
at=$plugin/workers/$PPID
export COMPOUNDED_REQUEST="$at/$$"
case $event in Session* | Subagent* | *Expansion) exec LAUNCH "$event" ;; esac
[ -p "$at/bell" ] && [ ! -e "$at/$$.reply" ] || exec LAUNCH "$event"
[ -x /bin/cat ] && [ -x /bin/sleep ] && bin=/bin/ || bin=
data=$(exec ${bin}cat)

# Fails if no worker listens. The bell is first opened both ways, so that opening it cannot hang.
ring() {
  [ -p "$at/bell" ] && { echo; } 3<>"$at/bell" >"$at/bell" 3>&-
} 2>/dev/null

# The reply is a script that prints and exits, or an empty one for an event that the worker leaves to us.
trap '' PIPE
trap : URG
if ! { printf %s "$data" >"$at/$$.data" && printf '%s\n%s' "$event" "$PWD" >"$at/$$.ask"; } 2>/dev/null; then
  printf %s "$data" 2>/dev/null | LAUNCH "$event"
  exit
fi
for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 last; do
  [ ! -e "$at/$$.reply" ] && ring || break
  ${bin}sleep 0.25 </dev/null >/dev/null 2>&1 &
  [ -e "$at/$$.reply" ] || wait $!
  kill $! 2>/dev/null
done
if [ -e "$at/$$.reply" ]; then
  . "$at/$$.reply"
else
  ${bin}rm -f "$at/$$.ask" "$at/bell"
fi 2>/dev/null
trap - PIPE
[ -r "$at/$$.data" ] && command exec <"$at/$$.data" && exec LAUNCH "$event"
printf %s "$data" 2>/dev/null | LAUNCH "$event"
exit
