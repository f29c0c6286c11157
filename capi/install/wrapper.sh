#!/bin/sh
# Runs a compiler with what it needs to use Parley. The name by which this script
# is called gives the language. PARLEY_CC, PARLEY_CXX and PARLEY_FC name other compilers.
set -u

script=$(readlink -f -- "$0") || exit
prefix=${script%/*/*}
libraries=mpi_abi options=
case ${0##*/} in
mpicxx* | mpic++* | mpiCC*) compiler=${PARLEY_CXX:-@CXX@} ;;
mpif*) compiler=${PARLEY_FC:-@FC@} libraries='mpifort_abi mpi_abi' options='@FORTRAN_OPTIONS@' ;;
*) compiler=${PARLEY_CC:-@CC@} ;;
esac

# show prints its arguments as a shell would read them. The quotes start after
# the name of an option, which is where CMake looks for them.
show() {
	line=
	for word; do
		case $word in
		'' | *[!A-Za-z0-9_/.,:=+@%-]*)
			case $word in
			-[IL]*) rest=${word#-?} ;;
			-Wl,*) rest=${word#-Wl,} ;;
			*) rest=$word ;;
			esac
			escaped=$(printf '%s.' "$rest" | sed 's/["$`\\]/\\&/g')
			word=${word%"$rest"}\"${escaped%.}\"
			;;
		esac
		line="$line $word"
	done
	printf '%s\n' "${line# }"
	exit
}

# The arguments pass through "$@", and so stay exactly as they are.
action=exec compile=true link=true inputs=false
for argument; do
	shift
	case $argument in
	-show | --show | -showme | --showme | -link[-_]info) action=show ;;
	-compile[-_]info) action=show link=false ;;
	-showme:compile | --showme:compile | -show-compile-info) action=show compiler='' link=false ;;
	-showme:link | --showme:link | -show-link-info) action=show compiler='' compile=false ;;
	-showme:command | --showme:command) show $compiler ;;
	-showme:incdirs | --showme:incdirs) show "$prefix/include" ;;
	-showme:libdirs | --showme:libdirs) show "$prefix/lib" ;;
	-showme:libs | --showme:libs) show $libraries ;;
	-showme:version | --showme:version) show Parley, MPI 5.0.0 ;;
	-cc=* | -cxx=* | -fc=*) compiler=${argument#*=} ;;
	*)
		case $argument in
		-c | -S | -E | -M | -MM | -fsyntax-only) link=false ;;
		- | -l* | [!-]*) inputs=true ;;
		esac
		set -- "$@" "$argument"
		;;
	esac
done

if $compile; then
	set -- "-I$prefix/include" $options "$@"
fi
# With no input, as in "mpicc -v", a library would make the compiler try to link.
if $link && { $inputs || [ $action = show ]; }; then
	# The new kind of run path yields to LD_LIBRARY_PATH, which can then choose another MPI.
	set -- "$@" "-L$prefix/lib" "-Wl,-rpath,$prefix/lib" -Wl,--enable-new-dtags
	for library in $libraries; do
		set -- "$@" "-l$library"
	done
fi
$action $compiler "$@"
