PYTHON ?= python3
VENV ?= .venv
PREFIX ?= $(HOME)/.local
EXTRAS ?= semantic,mcp
PYTEST_ARGS ?= -n 2
CLIENTS = @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 prettier@3.10.3
APP = $(PREFIX)/share/compounded

.PHONY: install uninstall test lint coverage docs client new-git model

install:
	@$(PYTHON) store/__init__.py
	$(PYTHON) -m venv "$(APP)"
	rm -rf build
	"$(APP)/bin/python" -m pip install --quiet .
	@for extra in $$(echo "$(EXTRAS)" | sed 's/,/ /g'); do \
	  echo "Installing the optional $$extra extra"; \
	  "$(APP)/bin/python" -m pip install --quiet --prefer-binary ".[$$extra]" >"$(APP)/$$extra.log" 2>&1 || \
	  echo "Going on without the optional $$extra extra, which could not be installed here: see $(APP)/$$extra.log"; \
	done
	mkdir -p "$(PREFIX)/bin"
	ln -sf "$(APP)/bin/compounded" "$(PREFIX)/bin/compounded"
	"$(PREFIX)/bin/compounded" install
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; \
	  *) echo; echo "Add this line to your shell profile: export PATH=\"$(PREFIX)/bin:\$$PATH\"";; esac

uninstall:
	"$(APP)/bin/compounded" uninstall
	rm -rf "$(APP)" "$(PREFIX)/bin/compounded"

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv "$(VENV)"
	"$(VENV)/bin/python" -m pip install --quiet -e ".[dev,mcp]"
	"$(VENV)/bin/python" -m pip install --quiet -e ".[semantic]" || echo "The tests of the semantic extra will be skipped"
	touch "$@"

# The tests drive these copies of the agents, never one from the PATH. Installing one may run it, so it gets a scratch home.
client:
	@if [ "$$(cat .tools/clients 2>/dev/null)" = "$(CLIENTS)" ]; then :; \
	elif command -v npm >/dev/null; then mkdir -p .tools/home && \
	  npm_config_userconfig="$$(npm config get userconfig)" npm_config_cache="$$(npm config get cache)" \
	  HOME="$(CURDIR)/.tools/home" CLAUDE_CONFIG_DIR="$(CURDIR)/.tools/home/.claude" \
	  npm install --silent --prefix .tools $(CLIENTS) && echo "$(CLIENTS)" > .tools/clients; \
	else echo "npm is missing: the tests that drive the agents will be skipped"; fi

# Some tests need a git that has reftables, which Debian's lacks.
new-git:
	@if [ -x .tools/git/bin/git ]; then :; \
	elif command -v micromamba >/dev/null; then micromamba create -q -y -p "$(CURDIR)/.tools/git" -c conda-forge git; \
	else echo "micromamba is missing: the tests that need a recent git will be skipped"; fi

# The second stage of recall is tested with its real model.
model: $(VENV)/ready
	@[ -f .tools/model/onnx/model_quantized.onnx ] || \
	  "$(VENV)/bin/python" -c 'from compounded.store.search import encoder; encoder.download(".tools/model")' || \
	  echo "The model could not be downloaded: the tests of the second stage will be skipped"

test: $(VENV)/ready client new-git model
	@wheel=$$(mktemp -d) && trap 'rm -rf "$$wheel"' EXIT && rm -rf build && \
	  $(PYTHON) -m venv "$$wheel/venv" && \
	  "$$wheel/venv/bin/python" -m pip wheel --quiet --wheel-dir "$$wheel" . setuptools pip && \
	  "$$wheel/venv/bin/python" -m pip install --quiet "$$wheel"/compounded-*.whl && \
	  WHEELS="$$wheel" WHEEL_PYTHON="$$wheel/venv/bin/python" \
	  tests/support/offline.sh "$(VENV)/bin/python" -m pytest $(PYTEST_ARGS)

lint: $(VENV)/ready
	"$(VENV)/bin/ruff" check .
	"$(VENV)/bin/ruff" format --check .
	"$(VENV)/bin/mypy"
	PYTHONPATH=.ci/mypy:.ci/contracts "$(VENV)/bin/lint-imports" --no-cache
	"$(VENV)/bin/python" docs/generate.py --check

docs: $(VENV)/ready
	"$(VENV)/bin/python" docs/generate.py

# The processes that the tests start run from the checkout here, so that they are measured too.
coverage: $(VENV)/ready client
	"$(VENV)/bin/coverage" erase
	WHEEL_PYTHON="$(abspath $(VENV))/bin/python" tests/support/offline.sh "$(VENV)/bin/coverage" run -m pytest \
	  $(PYTEST_ARGS) -k "not imports_only_light and not readme"
	"$(VENV)/bin/coverage" combine --quiet
	"$(VENV)/bin/coverage" report --fail-under=90
	"$(VENV)/bin/coverage" report --fail-under=100 \
	  --include=store/skills/ladder.py,store/git/transaction.py,hooks/events/guard.py,hooks/events/command_rules.py
