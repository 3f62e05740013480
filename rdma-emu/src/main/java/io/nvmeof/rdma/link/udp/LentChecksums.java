package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.LentRegion;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.base.PacketCodec;
import io.nvmeof.rdma.wire.Icrc;
import org.jspecify.annotations.Nullable;

/** The checksums of one lent payload's pieces, from which its packet's ICRC is made. Reused. */
final class LentChecksums {
    private static final int PIECE_BYTES = LentRegion.CHECKSUM_BYTES;

    private final int[] checksums = new int[PacketCodec.MAX_PAYLOAD_BYTES / PIECE_BYTES];
    private final Icrc icrc;

    LentChecksums(Icrc icrc) {
        this.icrc = icrc;
    }

    /** The lender of the frame's payload, if that consists of whole pieces. */
    static @Nullable LentRegion lenderOfPieces(Frame frame) {
        return ((frame.payloadOffset() | frame.payloadLength()) & (PIECE_BYTES - 1)) == 0 ? frame.lender() : null;
    }

    /** Takes what the lender remembers. False unless it knows every piece. */
    boolean lookUp(LentRegion lender, Frame frame) {
        for (int piece = 0; piece < piecesOf(frame); piece++) {
            long known = lender.checksumAt(frame.payloadOffset() + (long) piece * PIECE_BYTES);
            if (known == LentRegion.NO_CHECKSUM) {
                return false;
            }
            checksums[piece] = (int) known;
        }
        return true;
    }

    /** Works them out from a copy of the payload, and tells the lender. */
    void learn(LentRegion lender, Frame frame, long copyAddress) {
        for (int piece = 0; piece < piecesOf(frame); piece++) {
            checksums[piece] = icrc.checksumOfPiece(copyAddress + (long) piece * PIECE_BYTES);
            lender.learnChecksum(frame.payloadOffset() + (long) piece * PIECE_BYTES, checksums[piece]);
        }
    }

    int icrc(int ipv4Id, Frame frame) {
        return icrc.combine(ipv4Id, frame.header(), frame.headerLength(), checksums, piecesOf(frame));
    }

    private static int piecesOf(Frame frame) {
        return frame.payloadLength() / PIECE_BYTES;
    }
}
