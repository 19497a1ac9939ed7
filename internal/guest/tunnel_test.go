//go:build linux

package guest

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/agentbox-cli/agentbox/internal/lib/fuzztest"
)

// wordSum is 0xffff for data whose checksum is right.
func wordSum(data []byte) uint16 {
	var sum uint32
	for word := range slices.Chunk(append(slices.Clone(data), make([]byte, len(data)%2)...), 2) {
		sum += uint32(binary.BigEndian.Uint16(word))
		sum = sum>>16 + sum&0xffff
	}
	return uint16(sum)
}

func tcpSum(packet []byte) uint16 {
	return wordSum(slices.Concat(packet[12:20], binary.BigEndian.AppendUint16([]byte{0, 6}, uint16(len(packet)-20)), packet[20:]))
}

func tcpPacket(from, to netip.AddrPort, payload []byte) []byte {
	packet := slices.Concat([]byte{0x45, 0, 0, 0, 0, 0, 0x40, 0, 64, 6, 0, 0}, from.Addr().AsSlice(), to.Addr().AsSlice(), make([]byte, 20), payload)
	binary.BigEndian.PutUint16(packet[20:], from.Port())
	binary.BigEndian.PutUint16(packet[22:], to.Port())
	binary.BigEndian.PutUint16(packet[10:], ^wordSum(packet[:20]))
	binary.BigEndian.PutUint16(packet[36:], ^tcpSum(packet))
	return packet
}

func FuzzTunnelTurnsAConnectionAroundInBothDirections(f *testing.F) {
	tunnel := tunnel{netip.AddrPortFrom(ownAddress, 1000), newAddressBook()}
	fuzztest.Property(f, func(t *rapid.T) {
		client := netip.AddrPortFrom(ownAddress, rapid.Uint16Min(1024).Draw(t, "client port"))
		target := netip.AddrPortFrom(netip.AddrFrom4([4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address"))), rapid.Uint16().Draw(t, "port"))
		payload := rapid.SliceOf(rapid.Byte()).Draw(t, "payload")

		sent := tcpPacket(client, target, payload)
		require.True(t, tunnel.turnAround(sent))
		seen := netip.AddrPortFrom(netip.AddrFrom4([4]byte(sent[12:])), client.Port())
		assert.Equal(t, tcpPacket(seen, tunnel.listener, payload), sent)
		found, err := tunnel.target(seen.Addr())
		require.NoError(t, err)
		assert.Equal(t, target, found)

		reply := tcpPacket(tunnel.listener, seen, payload)
		require.True(t, tunnel.turnAround(reply))
		assert.Equal(t, tcpPacket(target, client, payload), reply)
	})
}

func TestTunnelDropsWhatIsNotTCP(t *testing.T) {
	tunnel := tunnel{netip.AddrPortFrom(ownAddress, 1000), newAddressBook()}
	packet := tcpPacket(netip.AddrPortFrom(ownAddress, 2000), netip.MustParseAddrPort("198.18.0.2:53"), nil)
	assert.False(t, tunnel.turnAround(packet[:39]))
	packet[9] = 17
	assert.False(t, tunnel.turnAround(packet))
}
