package io.nvmeof.rdma.link.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.wire.Opcode;
import java.io.IOException;
import java.net.BindException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ShardsTest {
    private static final int COUNT = 3;

    private final Gid address = Packet.randomLoopback();
    private final List<Reactor> reactors =
            Stream.generate(Station::newReactor).limit(COUNT).toList();
    private final List<Station> shards = new ArrayList<>();
    private Station peer;

    @BeforeEach
    void open() throws IOException {
        for (UdpLink link : UdpLink.openShared(reactors, address.toInetAddress(), UdpOptions.DEFAULT)) {
            shards.add(new Station(reactors.get(link.shard().index()), link));
        }
        Reactor reactor = Station.newReactor();
        peer = new Station(
                reactor, UdpLink.open(reactor, Packet.randomLoopback().toInetAddress(), UdpOptions.DEFAULT));
    }

    @AfterEach
    void close() {
        shards.forEach(Station::close);
        peer.close();
    }

    /** Only the owner runs, so nobody could forward a packet that the kernel steered wrongly. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void kernelSteersEachPacketToItsOwner(int index) throws Exception {
        Station owner = shards.get(index);
        Shard shard = owner.link().shard();
        SplittableRandom random = new SplittableRandom(index);
        List<Packet> packets = new ArrayList<>();
        random.ints(2, 1 << 24)
                .filter(queuePair -> shard.ownerOfQueuePair(queuePair) == index)
                .limit(30)
                .forEach(queuePair -> packets.add(data(queuePair, 0, 64)));
        random.ints()
                .filter(id -> shard.ownerOfConnection(id) == index)
                .limit(30)
                .forEach(id -> packets.add(Packet.management(peer.address(), address, id)));
        owner.start();

        packets.forEach(packet -> peer.send(List.of(packet)));

        assertThat(owner.take(packets.size())).isEqualTo(packets);
    }

    @Test
    void forwardsTheStraysOfMergedDatagramsManyTimesAroundTheRing() throws Exception {
        shards.forEach(Station::start);
        for (int round = 0; round < 300; round++) {
            List<Packet> packets = new ArrayList<>();
            for (int psn = 0; psn < 12; psn++) {
                packets.add(mergeable(psn, 4096 - round).withTrafficClass(round % 256));
            }
            peer.send(packets);

            for (int index = 0; index < COUNT; index++) {
                assertThat(shards.get(index).take(4))
                        .containsExactly(
                                packets.get(index),
                                packets.get(index + 3),
                                packets.get(index + 6),
                                packets.get(index + 9));
            }
        }
    }

    @Test
    void packetsForTheQueuePairsOfDifferentShardsNeedNoForwarding() throws Exception {
        List<Packet> packets = IntStream.range(0, COUNT)
                .mapToObj(index -> data((COUNT + index) << Shard.GROUP_SHIFT, 0, 64))
                .toList();
        shards.getLast().start();

        peer.send(packets);

        assertThat(shards.getLast().take(1)).containsExactly(packets.getLast());
    }

    @Test
    void dropsStraysForAStuckShardAndCarriesOn() throws Exception {
        Station running = shards.getFirst();
        running.start();
        List<Packet> packets = new ArrayList<>(Collections.nCopies(15, mergeable(1, 4096)));
        packets.set(0, mergeable(0, 4096));
        int rounds = 50;

        for (int round = 0; round < rounds; round++) {
            peer.send(packets);
            assertThat(running.take(1)).containsExactly(packets.getFirst());
        }
        running.run(() -> {});
        long dropped = running.link().counters().get(Counter.DROP_OVERFLOW);
        shards.get(1).start();

        assertThat(dropped).isBetween(1L, 250L);
        assertThat(shards.get(1).take(rounds * 14 - (int) dropped)).containsOnly(packets.getLast());
    }

    @Test
    void aSecondTargetCannotJoin() {
        assertThatThrownBy(() -> UdpLink.openShared(reactors, address.toInetAddress(), UdpOptions.DEFAULT))
                .isInstanceOf(BindException.class);
    }

    /** Only on QP1 does our own sender put packets for different shards into one datagram. */
    private Packet mergeable(int communicationId, int length) {
        return Packet.management(peer.address(), address, communicationId, length);
    }

    private Packet data(int queuePair, int psn, int length) {
        return Packet.of(peer.address(), address, Opcode.SEND_ONLY, queuePair, psn, length);
    }
}
