# Every hook of the marketplace's plugin starts here, with the event as $1. It runs the launcher that bootstrap.py writes.
here="$CLAUDE_PLUGIN_ROOT/hooks/hosts/claude_code/assets"
chosen="$CLAUDE_PLUGIN_DATA/launch" # It names a Python and the launcher. An empty one means that there is nothing to run.

can_launch() {
  [ -s "$chosen" ] && { read -r python && read -r launcher; } <"$chosen" && [ -x "$python" ] && [ -f "$launcher" ]
}

# Succeeds once a Python is new enough. `failure` then holds a message for the person, if the start went wrong.
bootstrap() {
  for candidate in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python3.10; do
    command -v "$candidate" >/dev/null || continue
    failure=$("$candidate" -I -S -Xutf8 "$here/bootstrap.py.txt" </dev/null 2>/dev/null) && return 0
  done
  return 1
}

failure=
if [ "$1" = SessionStart ] || [ ! -e "$chosen" ] || { [ -s "$chosen" ] && ! can_launch; }; then
  if ! bootstrap && ! can_launch; then
    mkdir -p "$CLAUDE_PLUGIN_DATA" && true >"$chosen"
    [ -e "$CLAUDE_PLUGIN_DATA/told" ] && exit 0
    true >"$CLAUDE_PLUGIN_DATA/told"
    echo '{"systemMessage": "compounded needs Python 3.10 or newer on the PATH. Install one, as with `brew install python`, and start a new session."}'
    exit 0
  fi
fi
if ! can_launch; then
  case $1 in SessionStart | UserPromptSubmit) [ -z "$failure" ] || printf '%s\n' "$failure" ;; esac
  exit 0
fi
[ -z "$failure" ] || export COMPOUNDED_START_FAILURE="$failure"
case $1 in *ToolUse* | Stop* | *Submit) [ ! -f "${launcher%launch.py}client.sh" ] || . "${launcher%launch.py}client.sh" ;; esac
exec "$python" -I -S -Xutf8 -c "import sys;exec(open(sys.argv[1],'rb').read())" "$launcher" "$1"
