//go:build linux

package guest

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
)

func FuzzAnAnswerLeadsBackToTheNameThatWasAsked(f *testing.F) {
	f.Add([]byte("\x12\x34\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x01A\x04test\x00\x00\x01\x00\x01"))
	f.Fuzz(func(t *testing.T, query []byte) {
		book := newAddressBook()
		packed, err := answer(query, book)
		if err != nil {
			return
		}
		var reply dnsmessage.Message
		require.NoError(t, reply.Unpack(packed))
		assert.Equal(t, query[:2], packed[:2])
		for _, record := range reply.Answers {
			if address := netip.AddrFrom4(record.Body.(*dnsmessage.AResource).A); !address.IsLoopback() {
				assert.Equal(t, strings.ToLower(reply.Questions[0].Name.String()), book.host(address)+".")
			}
		}
	})
}

func FuzzAnyPacketIsSafeToTurnAround(f *testing.F) {
	f.Add([]byte("\x45\x00\x00\x28\x00\x00\x40\x00\x40\x06\x00\x00\xc6\x12\x00\x01\xc6\x12\x00\x02" + strings.Repeat("\x01", 30)))
	f.Fuzz(func(t *testing.T, sent []byte) {
		if packet := bytes.Clone(sent); !(tunnel{listener: netip.AddrPortFrom(ownAddress, 1), targets: newAddressBook()}).turnAround(packet) {
			assert.Equal(t, sent, packet)
		}
	})
}

func FuzzAProcessCannotChooseItsParentByItsName(f *testing.F) {
	f.Add(") S 1 1 1\n(")
	f.Fuzz(func(t *testing.T, name string) {
		fields := fieldsAfterName([]byte("7 (" + name + ") S 42 " + strings.Repeat("0 ", 48)))
		assert.Equal(t, "42", fields[statParent])
	})
}
