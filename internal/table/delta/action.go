package delta

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"floorplan/internal/storage"
)

// action is one line of a commit, or one row of a checkpoint. One field is set.
type action struct {
	CommitInfo *commitInfo `json:"commitInfo,omitempty"`
	Protocol   *protocol   `json:"protocol,omitempty"`
	Metadata   *metadata   `json:"metaData,omitempty"`
	Add        *fileAction `json:"add,omitempty"`
	Remove     *fileAction `json:"remove,omitempty"`
	Sidecar    *fileAction `json:"sidecar,omitempty"`
}

type commitInfo struct {
	InCommitTimestamp int64             `json:"inCommitTimestamp,omitempty"`
	Timestamp         int64             `json:"timestamp"`
	Operation         string            `json:"operation"`
	Parameters        map[string]string `json:"operationParameters"`
	ReadVersion       *int64            `json:"readVersion,omitempty"`
	IsolationLevel    string            `json:"isolationLevel,omitempty"`
	IsBlindAppend     bool              `json:"isBlindAppend"`
	Metrics           map[string]string `json:"operationMetrics,omitempty"`
	EngineInfo        string            `json:"engineInfo,omitempty"`
	ClientVersion     string            `json:"clientVersion,omitempty"`
	TxnID             string            `json:"txnId,omitempty"`
	// Run groups the commits of one floorplan rewrite, and Undoes marks the commit that reversed one.
	Run    string `json:"floorplanRun,omitempty"`
	Undoes string `json:"floorplanUndoes,omitempty"`
}

// UnmarshalJSON keeps the fields that have the usual types, since a writer may put any JSON here.
func (c *commitInfo) UnmarshalJSON(data []byte) error {
	type usual commitInfo
	err := json.Unmarshal(data, (*usual)(c))
	if errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil
	}
	return err
}

type metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Format      struct {
		Provider string   `json:"provider"`
		Options  struct{} `json:"options"`
	} `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      int64             `json:"createdTime,omitempty"`
}

// fileAction adds or removes a file.
type fileAction struct {
	// Path is a URI, absolute or relative to the table.
	Path                 string             `json:"path"`
	PartitionValues      map[string]*string `json:"partitionValues"`
	Size                 int64              `json:"size"`
	ModificationTime     int64              `json:"modificationTime,omitempty"`
	DeletionTimestamp    int64              `json:"deletionTimestamp,omitempty"`
	DataChange           bool               `json:"dataChange"`
	ExtendedFileMetadata bool               `json:"extendedFileMetadata,omitempty"`
	Stats                string             `json:"stats,omitempty"`
	Tags                 map[string]*string `json:"tags,omitempty"`
	Vector               *deletionVector    `json:"deletionVector,omitempty"`
}

// locate resolves a path of the log against a folder.
func locate(folder, uri string) (string, error) {
	path, err := url.PathUnescape(uri)
	switch {
	case err != nil:
		return "", fmt.Errorf("the log names a file by a malformed path: %w", err)
	case storage.Remote(uri) || strings.HasPrefix(uri, "file:/") || strings.HasPrefix(uri, "/"):
		return storage.Locate(path)
	}
	return storage.Join(folder, path), nil
}

func decodeActions(data []byte) ([]action, error) {
	var actions []action
	for lines := json.NewDecoder(bytes.NewReader(data)); ; {
		var next action
		if err := lines.Decode(&next); errors.Is(err, io.EOF) {
			return actions, nil
		} else if err != nil {
			return nil, err
		}
		actions = append(actions, next)
	}
}

func encodeActions(actions []action) ([]byte, error) {
	var data bytes.Buffer
	lines := json.NewEncoder(&data)
	for _, each := range actions {
		if err := lines.Encode(each); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}

// infoOf finds a commit's information, which is optional.
func infoOf(actions []action) commitInfo {
	for _, each := range actions {
		if each.CommitInfo != nil {
			return *each.CommitInfo
		}
	}
	return commitInfo{}
}

// file is what the action adds or removes, if anything.
func (a action) file() *fileAction { return cmp.Or(a.Add, a.Remove) }
