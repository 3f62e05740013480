package io.nvmeof.target.host;

import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.IdentifyController;
import io.nvmeof.target.spec.IdentifyNamespace;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.LogPage;
import io.nvmeof.target.spec.Nqn;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;

/** The least that passes for a subsystem, with hooks that let a test make it misbehave. */
public final class FakeSubsystem {
    public static final String NQN = "nqn.2026-01.io.example:fake";
    public static final int BLOCK_BYTES = 512;
    public static final int DISK_BYTES = 6 << 20;
    public static final int MAX_DEPTH = 31;
    static final int IN_CAPSULE_BYTES = 4096;

    /** One command on its way through. */
    public static final class Exchange {
        public final Sqe sqe = Sqe.allocate();
        public int queueId;
        public byte[] data = new byte[0];
        public int status;
        public long result;

        /** Set before execution, this skips it. */
        public boolean skipped;

        public boolean unanswered;

        public boolean is(int ioOpcode) {
            return queueId != 0 && sqe.opcode() == ioOpcode;
        }

        Cqe response() {
            return Cqe.allocate().commandId(sqe.commandId()).status(status).result(result);
        }
    }

    public final byte[] disk = new byte[DISK_BYTES];
    public final List<DiscoveryEntry> discoveryLog = new CopyOnWriteArrayList<>();
    public volatile UUID uuid = new UUID(1, 2);
    public volatile Consumer<Exchange> before = _ -> {};
    public volatile Consumer<Exchange> after = _ -> {};
    volatile int configuration;
    private String connectedNqn = NQN;

    synchronized void process(Exchange exchange) {
        before.accept(exchange);
        if (exchange.skipped) {
            return;
        }
        if (exchange.sqe.isFabrics()) {
            fabrics(exchange);
        } else if (exchange.queueId == 0) {
            admin(exchange);
        } else if (exchange.is(IoOpcode.READ) || exchange.is(IoOpcode.WRITE)) {
            transfer(exchange);
        }
        after.accept(exchange);
    }

    private void fabrics(Exchange exchange) {
        Sqe sqe = exchange.sqe;
        if (sqe.fabricsType() == FabricsType.CONNECT) {
            connectedNqn =
                    ConnectData.decode(new UnsafeBuffer(exchange.data), 0).subsystemNqn();
            boolean known = connectedNqn.equals(NQN) || connectedNqn.equals(Nqn.DISCOVERY);
            exchange.status = known ? Status.SUCCESS : Status.CONNECT_INVALID_PARAMETERS;
            exchange.result = known ? 1 : ConnectData.invalidInData(ConnectData.SUBSYSTEM_NQN);
        } else if (sqe.fabricsType() == FabricsType.PROPERTY_SET) {
            configuration = (int) Commands.Properties.value(sqe);
        } else if (Commands.Properties.property(sqe) == Property.CAP) {
            exchange.result = MAX_DEPTH;
        } else {
            boolean shutDown = (configuration & Property.CC_SHUTDOWN_MASK) != 0;
            exchange.result = Property.CSTS_READY | (shutDown ? Property.CSTS_SHUTDOWN_COMPLETE : 0);
        }
    }

    private void admin(Exchange exchange) {
        Sqe sqe = exchange.sqe;
        switch (sqe.opcode()) {
            case AdminOpcode.IDENTIFY -> identify(Commands.Identify.cns(sqe), new UnsafeBuffer(exchange.data));
            case AdminOpcode.SET_FEATURES -> exchange.result = Commands.Features.value(sqe);
            case AdminOpcode.ASYNC_EVENT_REQUEST -> exchange.unanswered = true;
            case AdminOpcode.GET_LOG_PAGE -> {
                UnsafeBuffer log = new UnsafeBuffer(new byte[(discoveryLog.size() + 1) * DiscoveryEntry.BYTES]);
                log.putLong(LogPage.DiscoveryHeader.GENERATION, discoveryLog.size());
                log.putLong(LogPage.DiscoveryHeader.ENTRY_COUNT, discoveryLog.size());
                for (int i = 0; i < discoveryLog.size(); i++) {
                    discoveryLog.get(i).encode(log, (i + 1) * DiscoveryEntry.BYTES);
                }
                log.getBytes((int) Commands.GetLog.offsetBytes(sqe), exchange.data);
            }
            default -> exchange.status = Status.SUCCESS;
        }
    }

    private void identify(int cns, UnsafeBuffer data) {
        switch (cns) {
            case Cns.CONTROLLER -> {
                data.putByte(IdentifyController.MDTS, (byte) 5);
                data.putInt(IdentifyController.VER, Property.VERSION_1_3);
                data.putInt(IdentifyController.SGLS, IdentifyController.SGLS_IN_CAPSULE_OFFSET);
                data.putInt(IdentifyController.IOCCSZ, (Sqe.BYTES + IN_CAPSULE_BYTES) / 16);
                Fields.putPadded(data, IdentifyController.MN, IdentifyController.MN_BYTES, "Fake\033[2J");
                Fields.putTerminated(data, IdentifyController.SUBNQN, Nqn.FIELD_BYTES, connectedNqn);
            }
            case Cns.ACTIVE_NAMESPACES -> data.putInt(0, 1);
            case Cns.NAMESPACE -> {
                data.putLong(IdentifyNamespace.NSZE, DISK_BYTES / BLOCK_BYTES);
                data.putByte(IdentifyNamespace.LBAF + IdentifyNamespace.LBAF_BLOCK_SHIFT, (byte) 9);
            }
            default -> IdentifyNamespace.Descriptor.put(data, 0, IdentifyNamespace.Descriptor.TYPE_UUID, uuid);
        }
    }

    private void transfer(Exchange exchange) {
        int offset = (int) Commands.ReadWrite.startLba(exchange.sqe) * BLOCK_BYTES;
        if (offset + exchange.data.length > DISK_BYTES) {
            exchange.status = Status.LBA_OUT_OF_RANGE | Status.DO_NOT_RETRY;
        } else if (exchange.is(IoOpcode.READ)) {
            System.arraycopy(disk, offset, exchange.data, 0, exchange.data.length);
        } else {
            System.arraycopy(exchange.data, 0, disk, offset, exchange.data.length);
        }
    }
}
