package io.nvmeof.rdma.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.wire.Captures.Packet;
import java.nio.ByteOrder;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The codecs against what Linux put on the wire. */
final class CapturesTest {
    private static final String ALL = "io.nvmeof.rdma.wire.Captures#names";

    private final Icrc icrc = new Icrc();

    /** The counts are those of {@code tshark -Y udp.dstport==4791}. */
    @Test
    void readsEveryPacket() {
        assertThat(Captures.read(Captures.IPV4_LINUX_6_1)).hasSize(469);
        assertThat(Captures.read(Captures.IPV4_LINUX_6_12)).hasSize(461);
        assertThat(Captures.read(Captures.IPV6_DISCOVER)).hasSize(81);
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void encodesEveryHeaderToTheSameBytes(String capture) {
        for (Packet packet : Captures.read(capture)) {
            byte[] captured = new byte[packet.headerLength()];
            packet.bytes().getBytes(0, captured);

            assertThat(Bth.hasKnownVersion(packet.bytes())).isTrue();
            assertThat(Bth.isInDefaultPartition(packet.bytes())).isTrue();
            assertThat(encodeAgain(packet)).as("%s", packet.opcode()).isEqualTo(captured);
        }
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void reproducesEveryIcrc(String capture) {
        for (Packet packet : Captures.read(capture)) {
            setPath(packet);
            int computed = icrc.compute(
                    packet.ipv4Id(),
                    packet.bytes(),
                    packet.headerLength(),
                    packet.payloadAddress(),
                    packet.payloadLength());

            assertThat(computed).isEqualTo(packet.icrc());
        }
    }

    @ParameterizedTest
    @MethodSource(ALL)
    void solvesEveryId(String capture) {
        for (Packet packet : Captures.read(capture)) {
            setPath(packet);
            int id = icrc.solveId(
                    packet.icrc(),
                    0,
                    packet.bytes(),
                    packet.headerLength(),
                    packet.payloadAddress(),
                    packet.payloadLength());

            assertThat(id).isEqualTo(packet.ipv4Id());
        }
    }

    private void setPath(Packet packet) {
        Gid source = packet.source();
        Gid destination = packet.destination();
        icrc.setPath(source.high(), source.low(), destination.high(), destination.low(), packet.sourcePort());
    }

    private static byte[] encodeAgain(Packet packet) {
        DirectBuffer from = packet.bytes();
        Opcode opcode = packet.opcode();
        byte[] encoded = new byte[opcode.headerLength()];
        UnsafeBuffer to = new UnsafeBuffer(encoded);
        Bth.put(to, opcode, packet.payloadLength(), Bth.destination(from), Bth.psn(from), Bth.requestsAck(from));
        switch (opcode.family()) {
            case SEND, NOTIFICATION -> {}
            case WRITE, READ_REQUEST -> {
                if (opcode.isFirst()) {
                    Reth.put(to, Reth.address(from), Reth.key(from), Reth.messageLength(from));
                }
            }
            case READ_RESPONSE, ACKNOWLEDGE -> {
                if (opcode.isFirst() || opcode.isLast()) {
                    Aeth.put(to, Aeth.syndrome(from), from.getInt(Bth.LENGTH, ByteOrder.BIG_ENDIAN) & 0xFF_FFFF);
                }
            }
            case DATAGRAM -> Deth.putManagement(to);
        }
        if (opcode.trailer() != Opcode.Trailer.NONE) {
            opcode.putTrailerValue(to, opcode.trailerValue(from));
        }
        return encoded;
    }
}
