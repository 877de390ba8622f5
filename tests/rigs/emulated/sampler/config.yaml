%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    uuid: 9b1d64c2-3e57-4f0a-8c19-6a7e2d50b3f4
    $features:
      magic-field-type: true
      uuid-field-type: true
    $field-type-aliases:
      address:
        $inherit: uint32
        preferred-display-base: hexadecimal
    clock-types:
      timer:
        frequency: 25000000
        origin-is-unix-epoch: false
        $c-type: uint32_t
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: timer
        # No timestamp has more than 32 bits, so a window cannot tell of earlier wraps by itself.
        $features:
          packet:
            beginning-timestamp-field-type: uint32
            end-timestamp-field-type: uint32
            sequence-number-field-type: uint32
          event-record:
            type-id-field-type: uint8
            timestamp-field-type: uint32
        event-record-types:
          irq_raised:
            payload-field-type:
              class: structure
              members:
                - round: uint32
                # The whole count, to check readers' times against.
                - true_cycles: uint64
          irq_served:
            payload-field-type:
              class: structure
              members:
                - handler: address
          call_enter:
            payload-field-type:
              class: structure
              members:
                - function: address
          call_exit: {}
