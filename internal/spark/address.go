package spark

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
)

// address is a location as Hadoop's file systems name it.
type address struct{ store, path string }

func addressOf(location string) (address, error) {
	scheme, rest, remote := strings.Cut(location, "://")
	if !remote {
		scheme, rest = "file", location
	}
	host, path, _ := strings.Cut(rest, "/")
	switch scheme {
	case "s3":
		scheme = "s3a"
	case "azblob":
		account := os.Getenv("AZURE_STORAGE_ACCOUNT")
		if account == "" {
			return address{}, errors.New("set AZURE_STORAGE_ACCOUNT, by which Spark finds the container")
		}
		scheme, host = "abfss", host+"@"+account+".dfs.core.windows.net"
	}
	if strings.Contains(path, ":") {
		return address{}, refuse("%s has a colon, which Hadoop's paths cannot hold", location)
	}
	return address{scheme + "://" + host, path}, nil
}

func (a address) String() string { return a.store + "/" + a.path }

// glob matches some files of one store. Hadoop loses escapes between braces, so a special character
// is matched by a wildcard; the join with the list of files drops whatever else that lets in.
func glob(files []address) string {
	paths := mapped(files, func(a address) string {
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune(`\*[]{},`, r) {
				return '?'
			}
			return r
		}, a.path)
	})
	return files[0].store + "/{" + strings.Join(paths, ",") + "}"
}

// tail is the last names of the address, escaped as in Spark's _metadata.file_path.
func (a address) tail(depth int) string {
	names := strings.Split(a.path, "/")
	var escaped strings.Builder
	for _, r := range strings.Join(names[max(len(names)-depth, 0):], "/") {
		if !unicode.IsControl(r) && !unicode.Is(unicode.Z, r) && !strings.ContainsRune("\"#%<>?[\\]^`{|}", r) {
			escaped.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// tellingDepth is the fewest last names that tell the addresses apart.
func tellingDepth(addresses []address) int {
	for depth := 1; ; depth++ {
		tails, deeper := map[string]bool{}, false
		for _, a := range addresses {
			tails[a.tail(depth)], deeper = true, deeper || strings.Count(a.path, "/") >= depth
		}
		if len(tails) == len(addresses) || !deeper {
			return depth
		}
	}
}
