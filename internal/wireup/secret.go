package wireup

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	envSecret     = "PARLEY_SECRET"
	envSecretFile = "PARLEY_SECRET_FILE"

	minSecret, maxSecret = 16, 4096

	secretAdvice = "give every rank the same " + envSecret + ", or a " + envSecretFile + " that only you can read"
)

// A secretSource says where the secret is by which the machines of a rendezvous
// know each other. By default it is in a file in the home, made on first use.
type secretSource struct{ text, file string }

func readSecretSource() secretSource {
	return secretSource{os.Getenv(envSecret), os.Getenv(envSecretFile)}
}

func (s secretSource) isDefault() bool { return s == secretSource{} }

func (s secretSource) load() (secret []byte, err error) {
	origin := s.file
	switch {
	case s.text != "" && s.file != "":
		return nil, fmt.Errorf("both %s and %s are set", envSecret, envSecretFile)
	case s.text != "":
		secret, origin = []byte(s.text), envSecret
	case s.file != "":
		secret, err = readPrivateFile(s.file)
	default:
		if origin, err = defaultSecretFile(); err == nil {
			secret, err = readPrivateFile(origin)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the hosts have no secret to know each other by: %w; %s", err, secretAdvice)
	}
	secret = bytes.TrimSpace(bytes.TrimPrefix(secret, []byte("\ufeff")))
	if len(secret) < minSecret || len(secret) > maxSecret {
		return nil, fmt.Errorf("the secret in %s must have %d to %d characters: openssl rand -hex 32 makes one", origin, minSecret, maxSecret)
	}
	return secret, nil
}

// homeFolder returns Parley's folder in the home, which hosts may share.
func homeFolder() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(home, ".parley")
	return folder, makePrivateFolder(folder)
}

func defaultSecretFile() (string, error) {
	folder, err := homeFolder()
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, "secret")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	// Of the hosts that race to make it, all must read the first one's.
	if err := writePrivateFile(path, []byte(rand.Text()+"\n"), os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return path, nil
}
