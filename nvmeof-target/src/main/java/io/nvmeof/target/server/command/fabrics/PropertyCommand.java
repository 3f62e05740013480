package io.nvmeof.target.server.command.fabrics;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.server.command.ControlCommand;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.spec.Commands.Properties;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;

/** Property Get and Property Set, which stand in for a controller's registers. */
final class PropertyCommand extends ControlCommand {
    /** How long a host should wait for a reset, which in turn waits for the disk. */
    private static final long READY_TIMEOUT_MS = 15_000;

    @Override
    protected void run(CommandRequest request) {
        Sqe sqe = request.sqe();
        Controller controller = request.controller();
        int property = Properties.property(sqe);
        if (Properties.sizeBytes(sqe) != (property == Property.CAP ? Long.BYTES : Integer.BYTES)) {
            request.refuse(Status.INVALID_FIELD, Properties.SIZE);
        } else if (sqe.fabricsType() == FabricsType.PROPERTY_GET) {
            switch (property) {
                case Property.CAP ->
                    request.setResult(capabilities(request.session().registry().limits()));
                case Property.VS -> request.setResult(Property.VERSION_1_4);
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
