// Command post sends its input to a URL as JSON, and prints the answer. The end-to-end suite runs it in a pod, because
// the TLS of BusyBox's wget is too old for the webhook.
package main

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	// A forger does not care whom it talks to.
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Post(os.Args[1], "application/json", os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	_, _ = io.Copy(os.Stdout, response.Body)
	_ = response.Body.Close()
}
