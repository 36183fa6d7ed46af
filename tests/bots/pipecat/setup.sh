#!/usr/bin/env bash
# Install the bot: DIR/venv (pinned packages) and DIR/models. Safe to run again.
# Usage: setup.sh [VERSION] [DIR]    VERSION is one of the files in pins/.
# Needs Python 3.11; uses uv when it is on the PATH, else pip.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
version=${1:-1.19.0}
dir=${2:-${XDG_CACHE_HOME:-$HOME/.cache}/voxcheck-tests/pipecat-$version}
pins=$here/pins/$version.txt
python=$dir/venv/bin/python
if [[ ! -f $pins ]]; then
  echo "no pins for Pipecat $version; there are: $(basename -s .txt "$here"/pins/*.txt | xargs)" >&2
  exit 2
fi

# The pins are complete, so nothing is resolved. They hold sentencex and piper-tts
# a little below what Pipecat 1.19 asks for, to suit mirrors that lag.
if command -v uv >/dev/null; then
  [[ -x $python ]] || uv venv --quiet --python 3.11 "$dir/venv"
  add() { uv pip install --quiet --no-deps --compile-bytecode --python "$python" "$@"; }
else
  [[ -x $python ]] || python3 -m venv "$dir/venv"
  add() { "$python" -m pip install --quiet --no-deps "$@"; }
fi
add -r "$pins"
site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

if grep -q '^nltk==' "$pins"; then
  # Older Pipecat downloads a sentence model on import unless one is there.
  # An empty model splits the bot's plain sentences just as well.
  punkt=$dir/venv/nltk_data/tokenizers/punkt_tab/english
  mkdir -p "$punkt"
  touch "$punkt"/{collocations.tab,sent_starters.txt,abbrev_types.txt,ortho_context.tab}
elif [[ ! -d $site/pipecat_resampler ]]; then
  if [[ -f $site/pipecat_resampler.py ]] || ! add 'pipecat-resampler==0.2.0' 2>/dev/null; then
    echo "pipecat-resampler is not available; using the stand-in from compat/" >&2
    cp "$here/compat/pipecat_resampler.py" "$site/"
  fi
fi

"$python" "$here/fetch_models.py" "${BOT_MODELS:-$dir/models}" "${BOT_WHISPER:-tiny}"
echo "ready: $python $here/bot.py -t eval --port 7860"
