package io.nvmeof.target.server.command;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.Lease;
import io.nvmeof.rdma.LentRegion;
import java.lang.foreign.MemorySegment;

/** A read's data as a transport sees it: in the pages that the device has leased, or after a recall in its buffer. */
final class LentData implements LentRegion {
    private final CommandRequest request;
    private final BlockIo io;
    private int bytesInPlace;

    LentData(CommandRequest request, BlockIo io) {
        this.request = request;
        this.io = io;
    }

    /** How many bytes have been sent without a copy, since the last call. */
    int takeBytesInPlace() {
        int bytes = bytesInPlace;
        bytesInPlace = 0;
        return bytes;
    }

    @Override
    public MemorySegment memory() {
        Lease lease = io.lease();
        return lease == null ? io.memory() : lease.pages();
    }

    @Override
    public long offset() {
        Lease lease = io.lease();
        return lease == null ? io.memoryOffset() : lease.position();
    }

    @Override
    public boolean isLent() {
        return io.lease() != null;
    }

    @Override
    public long checksumAt(long offset) {
        long checksum = lease().checksumAt(offset);
        return checksum == Lease.NO_CHECKSUM ? NO_CHECKSUM : checksum;
    }

    @Override
    public void learnChecksum(long offset, int checksum) {
        lease().learnChecksum(offset, checksum);
    }

    @Override
    public boolean tryCopy(long offset, long destinationAddress, int length) {
        boolean copied = lease().tryCopy(offset, destinationAddress, length);
        if (!copied) {
            request.onDataLost();
        }
        return copied;
    }

    @Override
    public void onSentInPlace(int bytes) {
        bytesInPlace += bytes;
    }

    private Lease lease() {
        return requireNonNull(io.lease());
    }
}
