package io.nvmeof.target.command;

import io.nvmeof.target.control.Controller;
import io.nvmeof.target.core.Limits;
import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Commands.Properties;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;

/** Property Get and Property Set, which stand in for a controller's registers. */
final class PropertyCommand extends ControlCommand {
    static final int VERSION = Property.VERSION_1_4;

    /** How long a host should wait for a reset, which in turn waits for the disk. */
    private static final long READY_TIMEOUT_MS = 15_000;

    @Override
    void run(Session session, Request request) {
        Sqe sqe = request.sqe();
        Controller controller = session.controller();
        int property = Properties.property(sqe);
        if (Properties.sizeBytes(sqe) != (property == Property.CAP ? Long.BYTES : Integer.BYTES)) {
            request.refuse(Status.INVALID_FIELD, Properties.SIZE);
        } else if (sqe.fabricsType() == FabricsType.PROPERTY_GET) {
            switch (property) {
                case Property.CAP ->
                    request.setResult(capabilities(session.registry().limits()));
                case Property.VS -> request.setResult(VERSION);
                case Property.CC -> request.setResult(Integer.toUnsignedLong(controller.configuration()));
                case Property.CSTS -> request.setResult(controller.status());
                default -> request.refuse(Status.INVALID_FIELD, Properties.OFFSET);
            }
        } else if (property == Property.CC) {
            controller.configure((int) Properties.value(sqe));
        } else {
            request.refuse(Status.INVALID_FIELD, Properties.OFFSET);
        }
    }

    private static long capabilities(Limits limits) {
        long timeout = (READY_TIMEOUT_MS / Property.CAP_TIMEOUT_UNIT_MS) << Property.CAP_TIMEOUT_SHIFT;
        return (limits.queueEntries() - 1) | Property.CAP_CONTIGUOUS_QUEUES | timeout | Property.CAP_NVM_COMMAND_SET;
    }
}
