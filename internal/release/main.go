// Release packs Parley's static binaries into archives, and writes their checksums.
// It runs at the top of a checkout, as "make release" does:
//
//	go run ./internal/release DIR [OS/ARCH...]
//
// The same commit and the same Go give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"
)

var allPlatforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	if len(os.Args) < 2 {
		log.Fatal("usage: release DIR [OS/ARCH...]")
	}
	platforms := os.Args[2:]
	if len(platforms) == 0 {
		platforms = allPlatforms
	}
	if err := release(os.Args[1], platforms); err != nil {
		log.Fatal(err)
	}
}

func release(dir string, platforms []string) error {
	scratch, err := os.MkdirTemp("", "parley-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	host := filepath.Join(scratch, "host.exe")
	info, err := build(runtime.GOOS+"/"+runtime.GOARCH, host)
	if err != nil {
		return err
	}
	date, err := commitDate(info)
	if err != nil {
		return err
	}
	common, err := commonFiles(host)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		a := archive{
			folder: fmt.Sprintf("parley-%s-%s", info.Main.Version, strings.ReplaceAll(platform, "/", "-")),
			date:   date,
			files:  maps.Clone(common),
		}
		name, packed, err := pack(a, platform, scratch)
		if err != nil {
			return err
		}
		if err := atomicwriter.WriteFile(filepath.Join(dir, name), packed, 0o644); err != nil {
			return err
		}
		fmt.Println(filepath.Join(dir, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(packed), name)
	}
	return atomicwriter.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}

// pack adds a platform's binary and licences to a, and returns it in that platform's usual format.
func pack(a archive, platform, scratch string) (name string, packed []byte, err error) {
	program, extension, write := "parley", ".tar.gz", a.writeTar
	if strings.HasPrefix(platform, "windows/") {
		program, extension, write = "parley.exe", ".zip", a.writeZip
	}
	path := filepath.Join(scratch, program)
	info, err := build(platform, path)
	if err != nil {
		return "", nil, err
	}
	if err := a.files.add(program, path, 0o755); err != nil {
		return "", nil, err
	}
	if err := a.files.addLicences(info); err != nil {
		return "", nil, err
	}
	var out bytes.Buffer
	err = write(&out)
	return a.folder + extension, out.Bytes(), err
}

// build compiles the command for any processor of a platform, whatever the environment asks for.
func build(platform, path string) (*buildinfo.BuildInfo, error) {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return nil, fmt.Errorf("%q is no platform: want OS/ARCH, such as linux/arm64", platform)
	}
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s", "-o", path, "./cmd/parley")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch, "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly")
	if _, err := output(cmd); err != nil {
		return nil, err
	}
	return buildinfo.ReadFile(path)
}

func commitDate(info *buildinfo.BuildInfo) (time.Time, error) {
	for _, s := range info.Settings {
		if s.Key == "vcs.time" {
			return time.Parse(time.RFC3339, s.Value)
		}
	}
	return time.Time{}, fmt.Errorf("cannot name the version %s: a release needs a git clone", info.Main.Version)
}

// output returns what a command prints, and passes on its complaints.
func output(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w", cmd, err)
	}
	return string(out), nil
}
