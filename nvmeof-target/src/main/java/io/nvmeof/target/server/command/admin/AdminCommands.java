package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.CommandTable;
import io.nvmeof.target.server.reservation.Access;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.IdentifyController;
import io.nvmeof.target.spec.LogPage;

/** The tables of admin commands. */
public final class AdminCommands {
    private AdminCommands() {}

    public static CommandTable ofDiscovery() {
        return new CommandTable()
                .add(AdminOpcode.GET_LOG_PAGE, new LogPageCommand())
                .add(AdminOpcode.IDENTIFY, new IdentifyCommand())
                .add(AdminOpcode.SET_FEATURES, new SetFeaturesCommand())
                .add(AdminOpcode.GET_FEATURES, new GetFeaturesCommand())
                .add(AdminOpcode.ASYNC_EVENT_REQUEST, new AsyncEventCommand())
                .add(AdminOpcode.KEEP_ALIVE, new KeepAliveCommand());
    }

    public static CommandTable table() {
        int changes = LogPage.Effects.CHANGES_BLOCK_CONTENT;
        return ofDiscovery()
                .add(AdminOpcode.ABORT, new AbortCommand())
                .add(
                        AdminOpcode.FORMAT_NVM,
                        new FormatCommand(),
                        Access.WRITE,
                        changes,
                        IdentifyController.OACS_FORMAT);
    }
}
