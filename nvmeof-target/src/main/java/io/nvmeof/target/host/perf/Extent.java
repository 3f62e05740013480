package io.nvmeof.target.host.perf;

import io.nvmeof.target.host.ControllerInfo;
import io.nvmeof.target.host.NamespaceInfo;
import io.nvmeof.target.spec.Commands;
import java.io.IOException;

/** The part of a namespace that a workload uses, in units of one command each. */
record Extent(long offsetBytes, int unitBytes, long unitCount) {
    /** Throws, in words for the user, if the workload does not fit the namespace. */
    static Extent of(Workload workload, NamespaceInfo namespace, ControllerInfo controller) throws IOException {
        int unitBytes = workload.ioBytes();
        int blockBytes = namespace.blockBytes();
        long limit = Math.min(controller.maxTransferBytes(), (long) Commands.ReadWrite.MAX_BLOCKS * blockBytes);
        if (workload.writes() && namespace.isReadOnly()) {
            throw new IOException("the namespace is read-only, so only a workload that reads can run");
        }
        if (unitBytes > limit) {
            throw new IOException("the target takes at most " + limit + " bytes in a command, not " + unitBytes);
        }
        if (unitBytes % blockBytes != 0 || workload.offsetBytes() % blockBytes != 0) {
            throw new IOException(
                    "the command size and the offset must be multiples of the namespace's block size, " + blockBytes);
        }
        long availableBytes = namespace.sizeBytes() - workload.offsetBytes();
        if (Math.max(workload.rangeBytes(), unitBytes) > availableBytes) {
            throw new IOException("the range ends past the namespace, which has " + namespace.sizeBytes() + " bytes");
        }
        long maxUnits = workload.verify() ? Verifier.MAX_UNITS : Long.MAX_VALUE;
        if (workload.rangeBytes() == Workload.WHOLE_NAMESPACE) {
            return new Extent(workload.offsetBytes(), unitBytes, Math.min(availableBytes / unitBytes, maxUnits));
        }
        long unitCount = workload.rangeBytes() / unitBytes;
        if (unitCount == 0) {
            throw new IOException("the range is smaller than one command");
        }
        if (unitCount > maxUnits) {
            throw new IOException(
                    "at this command size, a range to verify has at most " + maxUnits * unitBytes + " bytes");
        }
        return new Extent(workload.offsetBytes(), unitBytes, unitCount);
    }

    long offsetOf(long unit) {
        return offsetBytes + unit * unitBytes;
    }
}
