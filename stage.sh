# Starts one stage of dvc.yaml, or with no argument all of them: under any login shell, with or without an active venv.

# DVC runs some experiments in a copy, which lacks the ignored folders of the workspace that DVC_ROOT names.
PATH="$PATH:${DVC_ROOT:-$PWD}/.ganba/bin:${DVC_ROOT:-$PWD}/.venv/bin"
if [ -f pyproject.toml ] && [ -f src/ganba/__init__.py ]; then
    # A checkout, or an experiment's copy of one, runs the code that it holds.
    export PYTHONPATH="$PWD/src${PYTHONPATH:+:$PYTHONPATH}"
fi
if ! command -v ganba >/dev/null; then
    echo "Error: ganba is not on the PATH. Activate its venv, or run that venv's \`ganba link\` here once." >&2
    exit 2
fi
[ $# -gt 0 ] || exec dvc repro

ganba stage "$@"
status=$?
if [ $status -gt 128 ] && signal=$(kill -l $status 2>/dev/null); then
    [ "$signal" = KILL ] && hint=", which the system sends when memory runs out" || hint=
    echo "Error: the stage $1 died of the signal SIG$signal$hint. Finished work is kept." >&2
fi
exit $status
