# This runs in a host's /bin/sh, which reads it from the ssh session. It says what
# the host is, takes the launcher's own program into the cache if that lacks it,
# and becomes the agent. The launcher sets $silence, $nonce and $cache, which may be empty.
#
# It is one command, and the launcher speaks only when spoken to, so no read here
# can take more than it should.
{
	say() { printf '\nparley-says %s\n' "$*"; }
	fail() {
		say failed "$*"
		exit 1
	}

	# Prints the real path of a folder that is ours, that nobody else can write,
	# and from which programs can run.
	private() (
		umask 077
		mkdir -p -- "$1" && CDPATH='' cd -P -- "$1" >/dev/null || exit
		ls -ldn . | {
			read -r mode _ owner _
			case $mode:$owner in d????-??-*:"$(id -u)") ;; *) exit 1 ;; esac
		} || exit
		echo '#!/bin/sh' >"tmp-$nonce" && chmod 700 "tmp-$nonce" && "./tmp-$nonce"
		runs=$?
		rm -f "tmp-$nonce"
		[ "$runs" = 0 ] && pwd -P
	)
	whole() { [ -f "$1" ] && [ "$(($(wc -c <"$1")))" = "$size" ]; }

	if [ -n "$cache" ]; then
		case $cache in '~' | '~/'*) cache=$HOME${cache#?} ;; esac
		set -- "$cache"
	else
		set -- "${XDG_CACHE_HOME:-$HOME/.cache}/parley" "${TMPDIR:-/tmp}/parley-$(id -u)"
	fi
	for candidate; do
		dir=$(private "$candidate" 2>/dev/null) && break
	done
	[ -n "$dir" ] || fail "found no folder that only you can write and that can hold programs (tried $*); set PARLEY_CACHE to one"

	say system "$(uname -sm)"
	read -r hash size || exit
	agent=$dir/$hash/parley
	touch -c "$dir/$hash"
	if ! whole "$agent"; then
		part=$dir/tmp-$nonce
		trap 'rm -f "$part"' EXIT
		trap 'exit 1' HUP PIPE TERM
		say send
		head -c "$size" >"$part" && whole "$part" && chmod 700 "$part" && mkdir -p -m 700 "$dir/$hash" &&
			{ ln "$part" "$agent" 2>/dev/null || whole "$agent" || mv -f "$part" "$agent"; } ||
			fail "cannot copy parley to $dir; make room, or set PARLEY_CACHE to another folder"
		rm -f "$part"
	fi
	exec "$agent" agent "$dir" "$silence"
}
