package delta

import (
	"fmt"
	"slices"
	"strings"

	"floorplan/internal/table"
)

type protocol struct {
	MinReaderVersion int `json:"minReaderVersion"`
	MinWriterVersion int `json:"minWriterVersion"`
	// The lists are present, even if empty, exactly at the versions that have features.
	ReaderFeatures []string `json:"readerFeatures,omitzero"`
	WriterFeatures []string `json:"writerFeatures,omitzero"`
}

const mappingReaderVersion = 2

// These versions list their features. Earlier ones imply only features that are all honoured.
const (
	featuresReaderVersion = 3
	featuresWriterVersion = 7
)

const (
	columnMapping     = "columnMapping"
	deletionVectors   = "deletionVectors"
	inCommitTimestamp = "inCommitTimestamp"
)

var (
	// honoured features are implemented, or ask nothing of a writer that copies values unchanged.
	honoured = []string{
		columnMapping, deletionVectors, "v2Checkpoint", inCommitTimestamp,
		"appendOnly", "invariants", "checkConstraints", "generatedColumns", "identityColumns", "allowColumnDefaults",
		"changeDataFeed", "timestampNtz", "domainMetadata", "vacuumProtocolCheck", "checkpointProtection",
	}
	// readOnly features let floorplan list and measure a table, but not rewrite it. A catalog may
	// hold commits that are newer than the log's, which advice can do without.
	readOnly = []string{
		"typeWidening", "typeWidening-preview", "variantType", "variantType-preview",
		"variantShredding", "variantShredding-preview", "catalogManaged", "catalogOwned-preview",
	}
)

func (p protocol) checkReadable() error {
	if p.MinReaderVersion > featuresReaderVersion {
		return fmt.Errorf("reading Delta reader version %d is %w", p.MinReaderVersion, table.ErrUnsupported)
	}
	if unknown := without(p.ReaderFeatures, slices.Concat(honoured, readOnly)); unknown != "" {
		return fmt.Errorf("reading a Delta table with the feature %s is %w", unknown, table.ErrUnsupported)
	}
	return nil
}

func (p protocol) checkWritable() error {
	const cure = "`floorplan advise` prints the statement for your own engine"
	if p.MinWriterVersion > featuresWriterVersion {
		return fmt.Errorf("writing Delta writer version %d is %w: %s", p.MinWriterVersion, table.ErrUnsupported, cure)
	}
	if unknown := without(slices.Concat(p.ReaderFeatures, p.WriterFeatures), honoured); unknown != "" {
		return fmt.Errorf("writing a Delta table with the feature %s is %w: %s", unknown, table.ErrUnsupported, cure)
	}
	return nil
}

// without names the features that are not known.
func without(features, known []string) string {
	rest := slices.DeleteFunc(slices.Sorted(slices.Values(features)), func(f string) bool { return slices.Contains(known, f) })
	return strings.Join(slices.Compact(rest), ", ")
}

func (p protocol) has(feature string) bool { return slices.Contains(p.WriterFeatures, feature) }

// mapsColumns reports whether the table's column mapping mode is in force.
func (p protocol) mapsColumns() bool {
	return p.MinReaderVersion == mappingReaderVersion || slices.Contains(p.ReaderFeatures, columnMapping)
}

// normal drops the empty lists that a checkpoint gives a version without features.
func (p protocol) normal() *protocol {
	if p.MinReaderVersion < featuresReaderVersion {
		p.ReaderFeatures = nil
	}
	if p.MinWriterVersion < featuresWriterVersion {
		p.WriterFeatures = nil
	}
	return &p
}
