# Every hook of the marketplace's plugin starts here, with the event as $1. It runs the launcher that bootstrap.py writes.
here="$CLAUDE_PLUGIN_ROOT/hooks/hosts/claude_code/assets"
chosen="$CLAUDE_PLUGIN_DATA/launch"
if [ "$1" = SessionStart ] || [ ! -e "$chosen" ]; then
  ready=
  for python in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python3.10; do
    if command -v "$python" >/dev/null && "$python" -I -S -Xutf8 "$here/bootstrap.py.txt" </dev/null 2>/dev/null; then
      ready=1
      break
    fi
  done
  if [ -z "$ready" ]; then
    mkdir -p "$CLAUDE_PLUGIN_DATA" && : >"$chosen"
    [ -e "$CLAUDE_PLUGIN_DATA/told" ] && exit 0
    : >"$CLAUDE_PLUGIN_DATA/told"
    echo '{"systemMessage": "compounded needs Python 3.10 or newer on the PATH. Install one, as with `brew install python`, and start a new session."}'
    exit 0
  fi
fi
{ read -r python && read -r launcher; } <"$chosen" && [ -x "$python" ] && [ -f "$launcher" ] || exit 0
exec "$python" -I -S -Xutf8 -c "import sys;exec(open(sys.argv[1],'rb').read())" "$launcher" "$1"
