DEBS += mosquitto openssl
ifneq ($(WITH_MQTT),yes)
TESTS_LEFT_OUT += tests/unit/binding_mqtt% tests/e2e/mqtt%
endif
