package argo

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// maxNodeBytes bounds what a Workflow's compressed nodes unpack to.
const maxNodeBytes = 64 << 20

func decodeNodes(packed []byte, into any) error {
	text, err := decompress(packed)
	if err == nil {
		defer func() { _ = text.Close() }() // it only frees memory
		err = json.NewDecoder(io.LimitReader(text, maxNodeBytes)).Decode(into)
	}
	if err != nil {
		return fmt.Errorf("compressedNodes is damaged, neither gzip nor zstd, or over %d MiB (%w); export it again", maxNodeBytes>>20, err)
	}
	return nil
}

func decompress(packed []byte) (io.ReadCloser, error) {
	if !bytes.HasPrefix(packed, []byte("\x28\xb5\x2f\xfd")) {
		return gzip.NewReader(bytes.NewReader(packed))
	}
	decoder, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxNodeBytes))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// unpackNodes puts a Workflow's compressed nodes where they can be trimmed.
func unpackNodes(workflow map[string]any) error {
	status, _ := workflow["status"].(map[string]any)
	text, err := json.Marshal(status["compressedNodes"])
	var packed []byte
	if err == nil {
		err = json.Unmarshal(text, &packed)
	}
	if err != nil || len(packed) == 0 {
		return err
	}
	var nodes map[string]any
	err = decodeNodes(packed, &nodes)
	delete(status, "compressedNodes")
	status["nodes"] = nodes
	return err
}
