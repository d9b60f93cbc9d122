# Proctor's BASH_ENV for the agent. Unless it is interactive, bash runs this last of its start-up files.
export -n SHELLOPTS
if [ -n "${PROCTOR_BASH_ENV-}" ]; then
    proctor_options=$(set +o)
    # Left of ||, so that a failure after `set -e` does not end the shell.
    eval "[ ! -r \"$PROCTOR_BASH_ENV\" ] || . \"$PROCTOR_BASH_ENV\"" || :
    # A script of the task's keeps the options that the image gives it.
    if [ -n "${BASH_EXECUTION_STRING-}" ]; then
        . "${BASH_SOURCE%/*}/after_profiles.sh"
        eval "$proctor_options"
    fi
    unset proctor_options
fi
if shopt -q login_shell; then
    . "${BASH_SOURCE%/*}/after_profiles.sh"
fi
