package launch

import (
	"slices"
	"strings"
)

func variable(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// getenv returns the value of a variable in env, or "".
func getenv(env []string, name string) string {
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// setenv returns env with the entries in place of any of the same names. It does
// not change env.
func setenv(env []string, entries ...string) []string {
	if len(entries) == 0 {
		return env
	}
	last := make(map[string]int)
	all := slices.Concat(env, entries)
	for i, entry := range all {
		last[variable(entry)] = i
	}
	env = nil
	for i, entry := range all {
		if last[variable(entry)] == i {
			env = append(env, entry)
		}
	}
	return env
}

// travellers returns the entries of the job's environment that go to another
// host. That host's system may differ from the launcher's.
func (job Job) travellers(sameSystem bool) []string {
	ofLogin := strings.Fields(`HOME USER LOGNAME SHELL MAIL PWD OLDPWD SHLVL _ TMPDIR TMP TEMP DISPLAY WAYLAND_DISPLAY
		XAUTHORITY KRB5CCNAME HOST HOSTNAME HOSTTYPE MACHTYPE OSTYPE`)
	return slices.DeleteFunc(slices.Clone(job.Env), func(entry string) bool {
		name := variable(entry)
		switch family, _, _ := strings.Cut(name, "_"); {
		case family == "PARLEY":
			return false
		case job.CleanEnv, name == "", name == "PATH" && !sameSystem:
			return true
		default:
			return family == "SSH" || family == "XDG" || family == "DBUS" || slices.Contains(ofLogin, name)
		}
	})
}
