# Written by `compounded install`. Most tool calls are none of our business, and this finds that out without Python.
# It may let too much through, but never too little: whatever it does not understand goes on to the launcher.
# It cannot see a file that a command reads through a link, nor a rule that was overwritten with an older date.
# The session's own patterns are in a file that `gate_patterns.py` describes. $1 is the event.
# No path of the plugin is written here, since a container may see the same folder at another one.
event=$1
plugin=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/compounded-plugin
[ -d "$plugin" ] || plugin=${0%/compounded/hooks/gate.sh}
store=${COMPOUNDED_HOME:-USUAL_STORE}
CHOOSE_PYTHON
else
  [ "$event" != SessionStart ] || echo '{"systemMessage": "compounded is not installed on this system, so no memory arrives and no rule holds. Install it here too, and run `compounded install`."}'
  exit 0
fi
case $event in *ToolUse* | *.late) ;; *) exec LAUNCH "$event" ;; esac
[ -x /bin/cat ] && cat=/bin/cat || cat=cat
data=$(exec $cat 2>/dev/null) || exec LAUNCH "$event"

# Sets `value` to the first string that the payload's start has under a key. Fails if there is none, or it has escapes.
field() {
  case $start in *\"$1\":*) ;; *) return 1 ;; esac
  value=${start#*\"$1\":}
  value=${value# }
  case $value in \"*\"*) ;; *) return 1 ;; esac
  value=${value#\"}
  value=${value%%\"*}
  case $value in *\\*) return 1 ;; esac
}

# Whether the first argument holds each of the others, which are patterns.
holds() {
  within=$1
  shift
  for pattern; do
    case $within in *$pattern*) ;; *) return 1 ;; esac
  done
}

# Whether no part of `path` is a link or leads upwards, so that its own words tell which file it is.
is_direct() {
  case $path in */../* | */.. | [!/]*) return 1 ;; esac
  part=$path
  while [ -n "$part" ]; do
    [ "$part" = "$top" ] && return 0
    [ -L "$part" ] && return 1
    part=${part%/*}
  done
}

# Whether a command may change a file by one of the shell's plain forms.
writes() {
  case $input in *[!a-z]sed[!a-z]* | *gsed* | *perl* | *[!a-z]tee[!a-z]* | *unlink* | *truncate*) return 0 ;; esac
  case $input in *[!a-z]cp[!a-z]* | *[!a-z]mv[!a-z]* | *[!a-z]rm[!a-z]*) return 0 ;; esac
  case $input in *\\[nrt]sed* | *\\[nrt]tee* | *\\[nrt]cp* | *\\[nrt]mv* | *\\[nrt]rm*) return 0 ;; esac
  rest=$input
  while :; do
    case $rest in *\>*) ;; *) return 1 ;; esac
    [ ${#rest} -lt 4000 ] || return 0
    rest=${rest#*\>}
    case $rest in \&[12][!0-9A-Za-z._/-]* | /dev/null[!0-9A-Za-z._/-]*) ;; *) return 0 ;; esac
  done
}

# Sets `tool`, `kind` and `input`, and `path` for a file or `line` for a command. Fails if Python must have a look.
read_call() {
  field tool_name || return 1
  tool=$value kind=other
  case $start in
    *\"tool_input\"*\"tool_response\"*) input=${start#*\"tool_input\"} input=${input%%\"tool_response\"*} ;;
    *\"tool_input\"*) input=${data#*\"tool_input\"} ;;
    *) return 1 ;;
  esac
  case $input in *\\u00[2-7]*) return 1 ;; esac
  case $tool in
    Skill) return 1 ;;
    Read) kind=read ;;
    Write | Edit | MultiEdit | NotebookEdit) kind=edit ;;
    Bash | Monitor | PowerShell) kind=shell ;;
  esac
  if [ $kind = shell ]; then
    # Quotes inside a word, or a backslash, can hide what it spells.
    case $input in *[0-9A-Za-z._-]\'[0-9A-Za-z._\'\\-]* | *[0-9A-Za-z._-]\\\"[0-9A-Za-z._\'\\-]*) return 1 ;; esac
    case $input in *[0-9A-Za-z._-]\\\\* | *\$\'*) return 1 ;; esac
    field cwd && [ -d "$value" ] || return 1
    line="$value $HOME file_path url $input" path=$value
  elif [ $kind != other ]; then
    field file_path || field notebook_path || return 1
    path=$value
  else
    return 0
  fi
  is_direct
}

is_ours() {
  start=$data
  [ ${#data} -lt 3000 ] || start=$(printf %.3000s "$data")
  field session_id || return 0
  case $value in '' | *[!0-9A-Za-z_.\ -]*) return 0 ;; esac
  while case $value in *[_.\ ]*) ;; *) false ;; esac; do value=${value%%[_.\ ]*}-${value#*[_.\ ]}; done
  patterns=$plugin/gates/$value.sh
  [ -f "$patterns" ] && [ -r "$patterns" ] && . "$patterns" && is_current || {
    export COMPOUNDED_GATE_IS_STALE=1
    return 0
  }
  case $event in
    UserPromptSubmit.late) [ -e "$store/cache/deep-ready" ] || [ "$selects" ] ;;
    Stop.late) [ "$judges" ] ;;
    PreToolUse) ! read_call || before ;;
    *) ! read_call || [ "$event.$kind" = PostToolUseFailure.shell ] || after || { holds "$data" '"agent_id"' && advised; } ;;
  esac
}

if [ "${BASH_VERSION-}" ]; then # Its matching is slow in any other locale.
  own_locale=${LC_ALL-}
  LC_ALL=C
  is_ours || exit 0
  LC_ALL=$own_locale
else
  is_ours || exit 0
fi
printf %s "$data" 2>/dev/null | LAUNCH "$event"
exit
