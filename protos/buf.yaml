version: v2
lint:
  use:
    - STANDARD
  except:
    # The services are called Sim, Policy, Asr and Tts.
    - SERVICE_SUFFIX
    # Every Describe call takes the same empty request and answers with a description.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
breaking:
  use:
    - FILE
