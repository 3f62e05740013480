package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.server.command.ControlCommand;
import io.nvmeof.target.spec.Commands.Abort;
import io.nvmeof.target.spec.Sqe;

/** Abort. Only a waiting Asynchronous Event Request can be stopped; any other command is left to finish. */
final class AbortCommand extends ControlCommand {
    @Override
    protected void run(CommandRequest request) {
        Sqe sqe = request.sqe();
        boolean aborted = Abort.sqId(sqe) == 0 && request.controller().events().abort(Abort.commandId(sqe));
        request.setResult(aborted ? 0 : Abort.NOT_ABORTED);
    }
}
