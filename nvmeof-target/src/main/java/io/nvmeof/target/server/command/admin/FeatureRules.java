package io.nvmeof.target.server.command.admin;

import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.spec.Commands.Features;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.Status;

/** The check that Get Features and Set Features share. */
final class FeatureRules {
    private FeatureRules() {}

    /** A discovery controller has only two features. Returns false after refusing the request. */
    static boolean checkOffered(CommandRequest request) {
        int feature = Features.featureId(request.sqe());
        boolean common = feature == Feature.KEEP_ALIVE_TIMER || feature == Feature.ASYNC_EVENT_CONFIGURATION;
        return common
                || !request.controller().subsystem().isDiscovery()
                || request.refuse(Status.INVALID_FIELD, Features.FEATURE_ID);
    }
}
