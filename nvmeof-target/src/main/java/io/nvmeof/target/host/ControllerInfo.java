package io.nvmeof.target.host;

import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.IdentifyController;
import io.nvmeof.target.spec.Nqn;
import io.nvmeof.target.spec.Printable;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Transport;
import org.agrona.DirectBuffer;

/**
 * What a controller says of itself. The text is the target's own: see {@link Printable#of}.
 *
 * @param version as in {@link Property#describeVersion}
 * @param maxTransferBytes the most data in one command, within the initiator's own limit
 * @param maxQueueDepth the most commands that an I/O queue may have outstanding
 * @param inCapsuleBytes how much data may travel with an I/O command
 * @param optionalCommands the ONCS bits of {@link IdentifyController}
 */
public record ControllerInfo(
        String subsystemNqn,
        String model,
        String serialNumber,
        String firmware,
        int version,
        int controllerId,
        boolean isDiscovery,
        int maxTransferBytes,
        int maxQueueDepth,
        int inCapsuleBytes,
        int optionalCommands,
        boolean hasVolatileWriteCache) {

    /** The largest power of two that a keyed SGL can describe. */
    private static final int MAX_TRANSFER_SHIFT = 23;

    static ControllerInfo decode(DirectBuffer data, long capabilities, Transport transport) {
        String nqn = Fields.getTerminated(data, IdentifyController.SUBNQN, Nqn.FIELD_BYTES);
        int type = Fields.getU8(data, IdentifyController.CNTRLTYPE);
        int queueLimit = (int) (capabilities & Property.CAP_MQES_MASK);
        int commandLimit = Fields.getU16(data, IdentifyController.MAXCMD);
        return new ControllerInfo(
                nqn,
                Fields.getPadded(data, IdentifyController.MN, IdentifyController.MN_BYTES),
                Fields.getPadded(data, IdentifyController.SN, IdentifyController.SN_BYTES),
                Fields.getPadded(data, IdentifyController.FR, IdentifyController.FR_BYTES),
                data.getInt(IdentifyController.VER),
                Fields.getU16(data, IdentifyController.CNTLID),
                type == IdentifyController.CNTRLTYPE_DISCOVERY || nqn.equals(Nqn.DISCOVERY),
                maxTransferBytes(Fields.getU8(data, IdentifyController.MDTS), capabilities),
                Math.max(1, commandLimit == 0 ? queueLimit : Math.min(queueLimit, commandLimit)),
                inCapsuleBytes(data, transport),
                Fields.getU16(data, IdentifyController.ONCS),
                (data.getByte(IdentifyController.VWC) & IdentifyController.VWC_PRESENT) != 0);
    }

    /** The smallest page size that a controller with these capabilities takes, as the exponent that CC holds. */
    static int pageSizeCode(long capabilities) {
        return (int) ((capabilities & Property.CAP_MPSMIN_MASK) >>> Property.CAP_MPSMIN_SHIFT);
    }

    private static int maxTransferBytes(int mdts, long capabilities) {
        int shift = Integer.numberOfTrailingZeros(Property.BASE_PAGE_BYTES) + pageSizeCode(capabilities) + mdts;
        return 1 << (mdts == 0 ? MAX_TRANSFER_SHIFT : Math.min(shift, MAX_TRANSFER_SHIFT));
    }

    private static int inCapsuleBytes(DirectBuffer data, Transport transport) {
        boolean takesOffsets = (data.getInt(IdentifyController.SGLS) & IdentifyController.SGLS_IN_CAPSULE_OFFSET) != 0;
        if (data.getShort(IdentifyController.ICDOFF) != 0 || (transport == Transport.RDMA && !takesOffsets)) {
            return 0;
        }
        long capsuleBytes = Fields.getU32(data, IdentifyController.IOCCSZ) * IdentifyController.CAPSULE_UNIT_BYTES;
        return Math.clamp(capsuleBytes - Sqe.BYTES, 0, 1 << MAX_TRANSFER_SHIFT);
    }
}
