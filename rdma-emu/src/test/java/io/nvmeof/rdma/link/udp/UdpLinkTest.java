package io.nvmeof.rdma.link.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Opcode;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class UdpLinkTest {
    private static final int COMMON_BUFFER_BYTES = 208 * 1024;

    private final List<Station> stations = new ArrayList<>();
    private final Reactor idleReactor = Station.newReactor();

    @AfterEach
    void closeAll() {
        stations.forEach(Station::close);
        idleReactor.close();
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void carriesEveryKindOfPacketInOrder(boolean senderOffloads, boolean receiverOffloads) throws Exception {
        Station from = started(Packet.randomLoopback(), UdpOptions.DEFAULT.withOffload(senderOffloads));
        Station to = started(Packet.randomLoopback(), UdpOptions.DEFAULT.withOffload(receiverOffloads));

        exchangeRandomPackets(from, to);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void carriesIpv6(boolean offload) throws Exception {
        Station station;
        try {
            station = started(Gid.parse("::1"), UdpOptions.DEFAULT.withOffload(offload));
        } catch (IOException unavailable) {
            station = abort("the only IPv6 loopback address cannot be had: " + unavailable.getMessage());
        }

        exchangeRandomPackets(station, station);
        assertThat(station.link().pathMtu(station.address())).isEqualTo(PathMtu.MTU_4096);
    }

    @Test
    void takesAnyIdAndSourcePortAndCountsEachDrop() throws Exception {
        Station station = started(Packet.randomLoopback(), UdpOptions.DEFAULT);
        Gid peer = Packet.randomLoopback();
        try (DatagramSocket socket = new DatagramSocket(0, peer.toInetAddress())) {
            Packet good = Packet.series(peer, station.address(), 64).getFirst();
            byte[] wire = good.onWire(socket.getLocalPort(), 0xBEEF);
            byte[] empty = Packet.series(peer, station.address(), 0).getFirst().onWire(socket.getLocalPort(), 0);
            List<byte[]> malformed = List.of(
                    new byte[0],
                    Arrays.copyOf(wire, 12),
                    Arrays.copyOf(wire, wire.length - 1),
                    Arrays.copyOf(wire, 4096 + 20),
                    Arrays.copyOf(wire, 65_000),
                    withByte(wire, 1, 0x01), // version 1
                    withByte(empty, 1, 0x30), // pad without payload
                    withByte(empty, 0, Opcode.WRITE_ONLY.code()));
            List<byte[]> others = List.of(withByte(wire, 0, 0x12), withByte(wire, 20, ~wire[20]), wire);
            for (byte[] bytes :
                    Stream.concat(malformed.stream(), others.stream()).toList()) {
                socket.send(new DatagramPacket(
                        bytes, bytes.length, station.address().toInetAddress(), Icrc.UDP_PORT));
            }

            assertThat(station.take(1)).containsExactly(good);
            assertThat(station.link().counters()).hasToString("drop_malformed=8 drop_bad_icrc=1 drop_unknown_opcode=1");
        }
    }

    @ParameterizedTest
    @CsvSource({"1024, true", "1024, false", "2048, false", "4096, true", "4096, false"})
    void holdsAWholeWindowUnread(int mtu, boolean offload) throws Exception {
        UdpOptions options = new UdpOptions(COMMON_BUFFER_BYTES, offload);
        Station from = started(Packet.randomLoopback(), options);
        Station to = opened(Packet.randomLoopback(), options);
        List<Packet> window = Packet.run(from.address(), to.address(), to.link().windowBytes() / mtu, mtu);

        from.send(window);
        to.start();

        assertThat(to.link().windowBytes()).isBetween(COMMON_BUFFER_BYTES * 3 / 4, COMMON_BUFFER_BYTES);
        assertThat(to.take(window.size())).isEqualTo(window);
    }

    @Test
    @Timeout(value = 10, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void countsWhatAFullReceiveBufferDrops() throws Exception {
        Station from = started(Packet.randomLoopback(), new UdpOptions(COMMON_BUFFER_BYTES, false));
        Station to = opened(Packet.randomLoopback(), new UdpOptions(1, false));

        from.send(Packet.run(from.address(), to.address(), 20, 4096));
        to.start();

        // The least buffer that Linux grants holds one such packet.
        assertThat(to.take(1)).hasSize(1);
        while (to.link().counters().get(Counter.DROP_SOCKET_BUFFER) == 0) {
            to.run(() -> {});
        }
        assertThat(to.link().counters()).hasToString("drop_socket_buffer=19");
    }

    @Test
    void boundsAPoll() throws Exception {
        Station from = started(Packet.randomLoopback(), UdpOptions.DEFAULT.withOffload(false));
        Station to = opened(Packet.randomLoopback(), UdpOptions.DEFAULT);
        from.send(Packet.run(from.address(), to.address(), 100, 16));
        to.run(() -> to.link().start((_, _) -> {}));
        List<Integer> polls = new ArrayList<>();

        while (polls.stream().mapToInt(Integer::intValue).sum() < 100 && polls.size() < 1000) {
            to.run(() -> polls.add(to.link().poll(0)));
        }

        assertThat(polls).filteredOn(count -> count > 0).containsExactly(64, 36);
    }

    @Test
    void stopsDeliveringOnceItsHandlerClosesIt() throws Exception {
        Station from = started(Packet.randomLoopback(), UdpOptions.DEFAULT);
        Station to = opened(Packet.randomLoopback(), UdpOptions.DEFAULT);
        AtomicInteger delivered = new AtomicInteger();
        CountDownLatch closed = new CountDownLatch(1);
        from.send(Packet.run(from.address(), to.address(), 10, 16));
        to.run(() -> to.link().start((_, _) -> {
            delivered.incrementAndGet();
            to.link().close();
            closed.countDown();
        }));

        for (int turn = 0; turn < 1000 && closed.getCount() > 0; turn++) {
            to.run(() -> to.link().poll(0));
        }

        assertThat(delivered).hasValue(1);
        to.run(() -> assertThat(to.link().claim(0)).isNull());
    }

    @Test
    void asksTheRouteForItsMtu() throws Exception {
        try (UdpLink link = open(Packet.randomLoopback())) {
            assertThat(link.pathMtu(Packet.randomLoopback())).isEqualTo(PathMtu.MTU_4096);
            assertThat(link.pathMtu(Gid.parse("::1"))).isEqualTo(PathMtu.MTU_1024);
        }
    }

    @Test
    void refusesABusyPortUntilItsReactorCloses() throws Exception {
        Station first = started(Packet.randomLoopback(), UdpOptions.DEFAULT);

        assertThatThrownBy(() -> open(first.address()))
                .isInstanceOf(BindException.class)
                .hasMessageStartingWith("UDP port 4791 of " + first.address() + " is in use");
        first.close();
        open(first.address()).close();
    }

    @Test
    void namesTheLikelyOwnerOfABusyPort() {
        Gid address = Packet.randomLoopback();

        assertThat(RocePort.busy(address, true)).hasMessageContainingAll("Soft-RoCE", "network namespace");
        assertThat(RocePort.busy(address, false)).hasMessageContaining("another target");
    }

    @ParameterizedTest
    @CsvSource({
        "203.0.113.77, 203.0.113.77 is not an address of this machine",
        "224.0.0.99, 224.0.0.99 is not an address of this machine",
        "fe80::77, fe80::77 is link-local; name its interface"
    })
    void explainsAnUnusableAddress(String address, String message) {
        assertThatThrownBy(() -> open(Gid.parse(address)))
                .isExactlyInstanceOf(IOException.class)
                .hasMessageStartingWith(message);
    }

    private static void exchangeRandomPackets(Station from, Station to) throws InterruptedException {
        SplittableRandom random = new SplittableRandom(1);
        int[] lengths = {0, 1, 2, 3, 16, 512, 513, 1024, 4095, 4096};
        List<Opcode> opcodes = List.of(Opcode.values());
        for (int round = 0; round < 60; round++) {
            List<Packet> packets = new ArrayList<>();
            while (packets.size() < 20) {
                Opcode opcode = opcodes.get(random.nextInt(opcodes.size()));
                int length = lengths[random.nextInt(lengths.length)];
                int trafficClass = random.nextBoolean() ? 0 : random.nextInt(256);
                for (int repeat = random.nextInt(1, 18); repeat > 0; repeat--) {
                    Packet packet = Packet.of(from.address(), to.address(), opcode, 2, random.nextInt(1 << 24), length);
                    packets.add(packet.withTrafficClass(trafficClass));
                }
            }
            from.send(packets);

            assertThat(to.take(packets.size())).isEqualTo(packets);
        }
        assertThat(from.link().counters()).hasToString("");
        assertThat(to.link().counters()).hasToString("");
    }

    private static byte[] withByte(byte[] original, int index, int value) {
        byte[] changed = original.clone();
        changed[index] = (byte) value;
        return changed;
    }

    private UdpLink open(Gid address) throws IOException {
        return UdpLink.open(idleReactor, address.toInetAddress(), UdpOptions.DEFAULT);
    }

    private Station opened(Gid address, UdpOptions options) throws IOException {
        Reactor reactor = Station.newReactor();
        Station station = new Station(reactor, UdpLink.open(reactor, address.toInetAddress(), options));
        stations.add(station);
        return station;
    }

    private Station started(Gid address, UdpOptions options) throws IOException {
        Station station = opened(address, options);
        station.start();
        return station;
    }
}
