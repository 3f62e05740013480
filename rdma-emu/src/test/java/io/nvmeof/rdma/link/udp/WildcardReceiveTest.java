package io.nvmeof.rdma.link.udp;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** On a free port, since a wildcard on port 4791 would take it from every other test. */
final class WildcardReceiveTest {
    @Test
    void tellsWhichAddressEachPacketReached() throws IOException {
        LocalAddress endpoint = new LocalAddress(InetAddress.ofLiteral("0.0.0.0"));
        Gid source = Packet.randomLoopback();
        List<Packet> sent = Stream.generate(
                        () -> Packet.series(source, Packet.randomLoopback(), 64).getFirst())
                .limit(3)
                .toList();
        List<Packet> arrived = new ArrayList<>();
        try (UdpSocket socket = UdpSocket.open(endpoint, UdpOptions.DEFAULT);
                DatagramSocket peer = new DatagramSocket(0, source.toInetAddress())) {
            assertThat(socket.bind(0)).isZero();
            for (Packet packet : sent) {
                byte[] wire = packet.onWire(peer.getLocalPort(), 0);
                peer.send(new DatagramPacket(
                        wire, wire.length, packet.destination().toInetAddress(), socket.port()));
            }
            Receiver receiver = new Receiver(socket, endpoint, new Counters());
            for (int poll = 0; poll < 100_000 && arrived.size() < sent.size(); poll++) {
                receiver.setReadable(true);
                receiver.poll((frame, _) -> arrived.add(Packet.copyOf(frame)), 0);
            }
        }

        assertThat(arrived).isEqualTo(sent);
    }
}
