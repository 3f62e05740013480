package io.nvmeof.rdma.link.udp;

import static io.nvmeof.rdma.link.socket.Bpf.instruction;
import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.link.socket.Bpf;
import io.nvmeof.rdma.link.socket.SocketOption;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Deth;
import java.io.IOException;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;

/** Which shard owns a packet: once as a classic BPF program with which the kernel picks a socket, and once in Java. */
final class Steering {
    private static final int MAD_HEADER_BYTES = 24;
    private static final int COMMUNICATION_ID_OFFSET = Bth.LENGTH + Deth.LENGTH + MAD_HEADER_BYTES;

    private static final int BYTE_MASK = 0xFF;

    private Steering() {}

    /** Steers the datagrams of the whole group that this socket is bound in. */
    static void attach(UdpSocket socket, int shards) throws IOException {
        Bpf.attach(socket, SocketOption.SO_ATTACH_REUSEPORT_CBPF, program(shards));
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
            instruction(Bpf.LOAD_WORD_AT_K, COMMUNICATION_ID_OFFSET),
            instruction(Bpf.COPY_A_TO_X, 0),
            instruction(Bpf.SHIFT_RIGHT_K, Short.SIZE),
            instruction(Bpf.XOR_X, 0),
            instruction(Bpf.COPY_A_TO_X, 0),
            instruction(Bpf.SHIFT_RIGHT_K, Byte.SIZE),
            instruction(Bpf.XOR_X, 0),
            instruction(Bpf.AND_K, BYTE_MASK),
            // To where a queue pair number has its group.
            instruction(Bpf.SHIFT_LEFT_K, Shard.GROUP_SHIFT)
        };
        long[] loadQueuePair = {
            instruction(Bpf.LOAD_WORD_AT_K, Bth.DESTINATION_OFFSET),
            instruction(Bpf.AND_K, Bth.QUEUE_PAIR_MASK),
            Bpf.skipUnlessEqual(Bth.MANAGEMENT_QUEUE_PAIR, foldCommunicationId.length)
        };
        long[] pickShard = {
            instruction(Bpf.SHIFT_RIGHT_K, Shard.GROUP_SHIFT),
            instruction(Bpf.MODULO_K, shards),
            instruction(Bpf.RETURN_A, 0)
        };
        return Stream.of(loadQueuePair, foldCommunicationId, pickShard)
                .flatMapToLong(LongStream::of)
                .toArray();
    }
}
