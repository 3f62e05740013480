package io.nvmeof.target.command;

import io.nvmeof.target.core.Request;
import io.nvmeof.target.spec.Commands.Features;
import io.nvmeof.target.spec.Feature;
import io.nvmeof.target.spec.Status;

/** The checks and field layouts that Get Features and Set Features share. */
final class FeatureRules {
    static final int TEMPERATURE_KELVIN_MASK = 0xFFFF;

    private static final int TEMPERATURE_SENSOR_MASK = 0xF << 16;
    private static final int TEMPERATURE_KIND_MASK = 0x3 << 20;
    private static final int TEMPERATURE_UNDER = 1 << 20;

    private FeatureRules() {}

    /** A discovery controller has only two features. Returns false after refusing the request. */
    static boolean checkOffered(Request request) {
        int feature = Features.featureId(request.sqe());
        boolean common = feature == Feature.KEEP_ALIVE_TIMER || feature == Feature.ASYNC_EVENT_CONFIGURATION;
        return common
                || !Session.of(request).controller().subsystem().isDiscovery()
                || request.refuse(Status.INVALID_FIELD, Features.FEATURE_ID);
    }

    /** Whether a temperature threshold is over or under the composite temperature, which is the only one. */
    static boolean isValidThreshold(int value) {
        int sensor = value & TEMPERATURE_SENSOR_MASK;
        boolean allSensors = sensor == TEMPERATURE_SENSOR_MASK;
        return (sensor == 0 || allSensors) && (value & TEMPERATURE_KIND_MASK) <= TEMPERATURE_UNDER;
    }

    static boolean isUnderThreshold(int value) {
        return (value & TEMPERATURE_KIND_MASK) == TEMPERATURE_UNDER;
    }
}
