package main

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// contents are the files of an archive, by their paths in it.
type contents map[string]file

type file struct {
	data []byte
	mode os.FileMode
}

func (c contents) add(name, source string, mode os.FileMode) error {
	data, err := os.ReadFile(source)
	c[name] = file{data, mode}
	return err
}

// commonFiles returns what every archive has: the manual, and the completions that parley prints.
func commonFiles(parley string) (contents, error) {
	names, err := output(exec.Command("git", "ls-files", "LICENSE", "README.md", "CHANGELOG.md", "docs"))
	if err != nil {
		return nil, err
	}
	c := contents{}
	for name := range strings.FieldsSeq(names) {
		if err := c.add(name, name, 0o644); err != nil {
			return nil, err
		}
	}
	for shell, name := range map[string]string{"bash": "parley.bash", "zsh": "_parley", "fish": "parley.fish", "powershell": "parley.ps1"} {
		script, err := output(exec.Command(parley, "completion", shell))
		if err != nil {
			return nil, err
		}
		c["completions/"+name] = file{[]byte(script), 0o644}
	}
	return c, nil
}

// addLicences adds those of Go and of each module that is linked into a binary.
func (c contents) addLicences(binary *buildinfo.BuildInfo) error {
	sources := map[string]*exec.Cmd{"go": exec.Command("go", "env", "GOROOT")}
	for _, module := range binary.Deps {
		sources[module.Path] = exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module.Path)
	}
	for owner, locate := range sources {
		dir, err := output(locate)
		if err != nil {
			return err
		}
		if err := c.addLicencesIn(strings.TrimSpace(dir), path.Join("licenses", owner)); err != nil {
			return err
		}
	}
	return nil
}

var licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents|third_party_licenses)`)

// addLicencesIn adds the licence files at the top of dir, and any folder of them.
func (c contents) addLicencesIn(dir, folder string) error {
	before := len(c)
	err := filepath.WalkDir(dir+string(filepath.Separator), func(source string, entry os.DirEntry, walkErr error) error {
		name, err := filepath.Rel(dir, source)
		switch wanted := licenceName.MatchString(name); {
		case walkErr != nil:
			return walkErr
		case wanted && !entry.IsDir():
			return c.add(path.Join(folder, filepath.ToSlash(name)), source, 0o644)
		case !wanted && entry.IsDir() && name != ".":
			return filepath.SkipDir
		}
		return err
	})
	if err == nil && len(c) == before {
		return fmt.Errorf("there is no licence in %s", dir)
	}
	return err
}
