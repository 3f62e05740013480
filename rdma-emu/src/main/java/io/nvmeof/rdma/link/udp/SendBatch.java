package io.nvmeof.rdma.link.udp;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.rdma.LentRegion;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.link.base.PacketCodec;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The packets of one sendmmsg call. A run of equal-sized packets on one path, with at most one shorter one at its end,
 * is a single message that the kernel segments.
 *
 * <p>Headers, trailers and copied payloads lie back to back in an arena. So a payload that is sent from where it lies
 * costs two vectors: itself, and its trailer together with the next header.
 */
final class SendBatch {
    static final int MAX_PACKETS = 256;

    private static final int MAX_VECTORS_PER_PACKET = 3;
    /** Up to here a copy costs less than two more vectors. */
    private static final int LARGEST_COPIED_BYTES = 512;
    /** The limit of kernels before 6.9. */
    private static final int MAX_SEGMENTS = 64;
    /** With its Ethernet, IP and UDP headers a message stays under 64 KiB, and so passes a device in one piece. */
    private static final int MAX_MESSAGE_BYTES = 65_408;

    private static final long NO_ADDRESS = -1;

    private final MemorySegment memory =
            Arena.ofAuto().allocate((long) MAX_PACKETS * PacketCodec.MAX_PACKET_BYTES, Long.BYTES);
    private final UnsafeBuffer arena = new UnsafeBuffer(memory.address(), (int) memory.byteSize());
    private final Frame[] frames = new Frame[MAX_PACKETS];
    /** Each message's first packet, and after the last message the number of packets. */
    private final int[] firstPackets = new int[MAX_PACKETS + 1];

    private final boolean[] damaged = new boolean[MAX_PACKETS];
    private final MessageTable table;
    private final Icrc icrc = new Icrc();
    private final LentChecksums lentChecksums = new LentChecksums(icrc);

    private int sourcePort;
    private int maxSegments;
    private int arenaUsed;
    private int packets;
    private int messages;
    private int messagesDone;
    private int vectors;
    private boolean borrows;

    // The last message, which may still grow.
    private int segmentBytes;
    private int messageBytes;
    private int firstVector;
    private long vectorStart;
    private long vectorEnd;

    SendBatch(LocalAddress local) {
        table = new MessageTable(local, MAX_PACKETS, MAX_PACKETS * MAX_VECTORS_PER_PACKET);
        Arrays.setAll(frames, _ -> new Frame());
    }

    /** Empties the batch, and says how the next packets will be sent, which their ICRCs depend on. */
    void reset(int port, boolean segmented) {
        sourcePort = port;
        maxSegments = segmented ? MAX_SEGMENTS : 1;
        arenaUsed = 0;
        packets = 0;
        messages = 0;
        messagesDone = 0;
        vectors = 0;
        borrows = false;
    }

    boolean isSegmented() {
        return maxSegments > 1;
    }

    boolean isFull() {
        return packets == MAX_PACKETS;
    }

    /** Whether any payload still lies in its owner's memory. */
    boolean borrowsPayloads() {
        return borrows;
    }

    /** The next packet's frame, whose header is written straight into the arena. */
    Frame claim(int trafficClass) {
        Frame frame = frames[packets];
        frame.header().wrap(memory.address() + arenaUsed, Frame.MAX_HEADER_BYTES);
        frame.clearPayload();
        frame.setFlow(0);
        frame.setTrafficClass(trafficClass);
        return frame;
    }

    /** Adds the frame last claimed, unless its payload has gone. */
    boolean add(Frame frame) {
        int headerLength = frame.headerLength();
        int payloadLength = frame.payloadLength();
        checkBounds(frame);
        int pad = Bth.padFor(payloadLength);
        int payloadOffset = arenaUsed + headerLength;
        LentRegion lender = LentChecksums.lenderOfPieces(frame);
        boolean copied = lender == null
                ? payloadLength <= LARGEST_COPIED_BYTES || frame.isPayloadUnstable()
                : frame.isRepeated() || !lentChecksums.lookUp(lender, frame);
        if (copied && !copyPayload(frame, lender, payloadOffset)) {
            return false;
        }
        if (!copied && lender != null) {
            lender.onSentInPlace(payloadLength);
        }
        long payloadAddress = frame.payload().address() + frame.payloadOffset();
        int trailerOffset = copied ? payloadOffset + payloadLength : payloadOffset;
        int end = trailerOffset + pad + Icrc.LENGTH;

        // The kernel numbers the segments of a message from zero, and that is their IPv4 ID.
        int segment = placeInMessage(frame, headerLength + payloadLength + pad + Icrc.LENGTH);
        int checksum = lender == null
                ? icrc.compute(segment, frame.header(), headerLength, payloadAddress, payloadLength)
                : lentChecksums.icrc(segment, frame);
        arena.putInt(trailerOffset, 0); // covers any pad
        arena.putInt(trailerOffset + pad, checksum, LITTLE_ENDIAN);

        if (copied) {
            gather(memory.address() + arenaUsed, end - arenaUsed);
        } else {
            borrows = true;
            gather(memory.address() + arenaUsed, headerLength);
            gather(payloadAddress, payloadLength);
            gather(memory.address() + trailerOffset, end - trailerOffset);
        }
        table.useVectors(messages - 1, firstVector, vectors - firstVector);
        arenaUsed = end;
        damaged[packets++] = false;
        firstPackets[messages] = packets;
        return true;
    }

    /** Spoils the ICRC of the packet last added. */
    void damageLast() {
        damaged[packets - 1] = true;
        int icrcOffset = arenaUsed - Icrc.LENGTH;
        arena.putInt(icrcOffset, ~arena.getInt(icrcOffset));
    }

    int unsentMessages() {
        return messages - messagesDone;
    }

    long unsentMessagesAddress() {
        return table.address(messagesDone);
    }

    int packetsInNextMessage() {
        return firstPackets[messagesDone + 1] - firstPackets[messagesDone];
    }

    /** Moves past messages that were sent or dropped. */
    void advance(int messageCount) {
        messagesDone += messageCount;
    }

    /** Adds the unsent packets to an empty batch, with their payloads and with the ICRCs that are right there. */
    void copyUnsentTo(SendBatch other) {
        for (int packet = firstPackets[messagesDone]; packet < packets; packet++) {
            Frame frame = frames[packet];
            Frame copy = other.claim(frame.trafficClass());
            copy.copyFrom(frame);
            if (other.add(copy) && damaged[packet]) {
                other.damageLast();
            }
        }
    }

    /** Moves the payload into the arena. False if it has gone. */
    private boolean copyPayload(Frame frame, @Nullable LentRegion lenderOfPieces, int offset) {
        if (!frame.copyPayloadTo(memory, offset, frame.payloadLength())) {
            return false;
        }
        if (lenderOfPieces != null) {
            lentChecksums.learn(lenderOfPieces, frame, memory.address() + offset);
        }
        frame.setPayload(memory, offset, frame.payloadLength());
        return true;
    }

    /** The checksum and the kernel read by address, so a wrong frame has to be stopped here. */
    private static void checkBounds(Frame frame) {
        Objects.checkIndex(frame.headerLength(), Frame.MAX_HEADER_BYTES + 1);
        Objects.checkIndex(frame.payloadLength(), PacketCodec.MAX_PAYLOAD_BYTES + 1);
        Objects.checkFromIndexSize(
                frame.payloadOffset(), frame.payloadLength(), frame.payload().byteSize());
        if (!frame.payload().isNative()) {
            throw new IllegalArgumentException("a payload must be off-heap");
        }
    }

    /** Makes the packet part of the last message or of a new one, and returns its index there. */
    private int placeInMessage(Frame frame, int packetBytes) {
        int segment = messages == 0 ? 0 : packets - firstPackets[messages - 1];
        if (segment == 0 || !fits(segment, packetBytes) || !sharePath(frame, frames[packets - 1])) {
            startMessage(frame, packetBytes);
            return 0;
        }

        messageBytes += packetBytes;
        return segment;
    }

    private boolean fits(int segment, int packetBytes) {
        boolean noShortOneYet = messageBytes == segment * segmentBytes;
        return noShortOneYet
                && packetBytes <= segmentBytes
                && segment < maxSegments
                && messageBytes + packetBytes <= MAX_MESSAGE_BYTES;
    }

    /** A peer with several threads takes a whole message on one of them, and would get the rest out of order. */
    private static boolean sharePath(Frame one, Frame other) {
        return Shard.surelyShare(Bth.destination(one.header()), Bth.destination(other.header()))
                && one.destinationLow() == other.destinationLow()
                && one.destinationHigh() == other.destinationHigh()
                && one.sourceLow() == other.sourceLow()
                && one.sourceHigh() == other.sourceHigh()
                && one.trafficClass() == other.trafficClass();
    }

    private void startMessage(Frame frame, int packetBytes) {
        table.writeEnvelope(messages, frame);
        // Also for a lone packet, which the kernel then keeps in the same pages as the rest. That saves 5 % at depth 1.
        if (isSegmented()) {
            table.writeSegmentSize(messages, packetBytes);
        }
        PacketCodec.setPath(icrc, frame, sourcePort);
        segmentBytes = packetBytes;
        messageBytes = packetBytes;
        firstVector = vectors;
        vectorEnd = NO_ADDRESS;
        messages++;
    }

    /** Appends memory to the last message, in its last vector if it follows on from that. */
    private void gather(long address, int length) {
        if (address != vectorEnd) {
            vectorStart = address;
            vectors++;
        }
        vectorEnd = address + length;
        table.setVector(vectors - 1, vectorStart, vectorEnd - vectorStart);
    }
}
