package io.nvmeof.rdma.link.udp;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Deth;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;

/** Which shard owns a packet: once as a classic BPF program with which the kernel picks a socket, and once in Java. */
final class Steering {
    private static final int MAD_HEADER_BYTES = 24;
    private static final int COMMUNICATION_ID_OFFSET = Bth.LENGTH + Deth.LENGTH + MAD_HEADER_BYTES;

    // Instruction codes. A is the accumulator, X the other register, and K the instruction's constant.
    private static final int LOAD_WORD_AT_K = 0x20;
    private static final int AND_K = 0x54;
    private static final int SHIFT_RIGHT_K = 0x74;
    private static final int MODULO_K = 0x94;
    private static final int XOR_X = 0xAC;
    private static final int COPY_A_TO_X = 0x07;
    private static final int JUMP_IF_EQUAL_K = 0x15;
    private static final int RETURN_A = 0x16;
    private static final int SKIP_IF_FALSE_SHIFT = 24;
    private static final int BYTE_MASK = 0xFF;

    private Steering() {}

    /** Steers the datagrams of the whole group that this socket is bound in. */
    static void attach(UdpSocket socket, int shards) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            long[] instructions = program(shards);
            MemorySegment code = arena.allocateFrom(JAVA_LONG, instructions);
            MemorySegment lengthAndPointer = arena.allocateFrom(JAVA_LONG, instructions.length, code.address());
            socket.set(SocketOption.SO_ATTACH_REUSEPORT_CBPF, lengthAndPointer);
        }
    }

    /** The owner of a whole packet, from its BTH on. */
    static int owner(Shard shard, UnsafeBuffer packet) {
        int queuePair = Bth.destination(packet);
        if (queuePair != Bth.MANAGEMENT_QUEUE_PAIR) {
            return shard.ownerOfQueuePair(queuePair);
        }
        if (packet.capacity() < COMMUNICATION_ID_OFFSET + Integer.BYTES) {
            return 0; // as a program returns that reads past the end
        }
        return shard.ownerOfConnection(packet.getInt(COMMUNICATION_ID_OFFSET, BIG_ENDIAN));
    }

    private static long[] program(int shards) {
        long[] foldCommunicationId = {
            instruction(LOAD_WORD_AT_K, COMMUNICATION_ID_OFFSET),
            instruction(COPY_A_TO_X, 0),
            instruction(SHIFT_RIGHT_K, Short.SIZE),
            instruction(XOR_X, 0),
            instruction(COPY_A_TO_X, 0),
            instruction(SHIFT_RIGHT_K, Byte.SIZE),
            instruction(XOR_X, 0),
            instruction(AND_K, BYTE_MASK)
        };
        long otherwiseSkipFolding = (long) foldCommunicationId.length << SKIP_IF_FALSE_SHIFT;
        long[] loadQueuePair = {
            instruction(LOAD_WORD_AT_K, Bth.DESTINATION_OFFSET),
            instruction(AND_K, Bth.QUEUE_PAIR_MASK),
            instruction(JUMP_IF_EQUAL_K, Bth.MANAGEMENT_QUEUE_PAIR) | otherwiseSkipFolding
        };
        long[] pickShard = {instruction(MODULO_K, shards), instruction(RETURN_A, 0)};
        return Stream.of(loadQueuePair, foldCommunicationId, pickShard)
                .flatMapToLong(LongStream::of)
                .toArray();
    }

    /** A little-endian {@code sock_filter}: a 16-bit code, two jump distances, and the constant. */
    private static long instruction(int code, int constant) {
        return (long) constant << Integer.SIZE | code;
    }
}
