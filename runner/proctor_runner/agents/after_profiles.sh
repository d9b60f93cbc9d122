# Proctor's: a shell of the agent's runs this after the image's profiles. It does nothing in any other shell.
if [ -n "${PROCTOR_PATH-}" ]; then
    set +eu
    if [ -n "${BASH_VERSION-}" ]; then
        set +o pipefail
        trap - ERR
        unset TMOUT 2>/dev/null
    fi

    # Debian's profile replaces the PATH. What a profile put before the system's folders stays before the image's.
    proctor_left=$PATH: proctor_image=$PROCTOR_PATH: proctor_path=:
    while [ -n "$proctor_left$proctor_image" ]; do
        case ${proctor_left%%:*} in
        "" | /usr/local/sbin | /usr/local/bin | /usr/sbin | /usr/bin | /sbin | /bin)
            proctor_left=$proctor_image$proctor_left proctor_image=
            ;;
        esac
        proctor_folder=${proctor_left%%:*} proctor_left=${proctor_left#*:}
        case $proctor_path in *:"$proctor_folder":*) ;; *) proctor_path=$proctor_path$proctor_folder: ;; esac
    done
    proctor_path=${proctor_path#:}
    export PATH="${proctor_path%:}"
    unset proctor_left proctor_image proctor_path proctor_folder

    if [ -n "${PROCTOR_NO_PROXY-}" ]; then
        case ,$no_proxy, in ,\*, | *,"$PROCTOR_NO_PROXY",*) ;; *) export no_proxy="${no_proxy:+$no_proxy,}$PROCTOR_NO_PROXY" ;; esac
        case ,$NO_PROXY, in ,\*, | *,"$PROCTOR_NO_PROXY",*) ;; *) export NO_PROXY="${NO_PROXY:+$NO_PROXY,}$PROCTOR_NO_PROXY" ;; esac
    fi
fi
