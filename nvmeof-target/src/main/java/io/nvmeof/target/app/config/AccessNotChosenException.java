package io.nvmeof.target.app.config;

import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.spec.Endpoint;

/** A subsystem would be exported beyond loopback, and nobody has said who may use it. */
public final class AccessNotChosenException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    AccessNotChosenException(SubsystemConfig subsystem, Endpoint endpoint) {
        super("anyone who reaches " + endpoint + " could use " + subsystem.label() + ", so choose who may");
    }

    /** The message with a cure, which only the caller can put in its user's words. */
    public String withCure(String cure) {
        return getMessage() + ": " + cure;
    }
}
