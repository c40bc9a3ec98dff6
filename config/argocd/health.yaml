# A patch of argocd-cm with the health checks of Helmward's kinds. They need none of Lua's standard libraries.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.helmward.io_HelmRelease: |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, healthy, stalled = conditions.Ready, conditions.Healthy or {}, conditions.Stalled or {}
    if ready == nil or obj.status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for Helmward to see this spec"}
    end

    if obj.spec.suspend then
      if healthy.status == "False" then
        return {status = "Degraded", message = healthy.message}
      end
      return {status = "Suspended", message = ready.message}
    end
    if stalled.status == "True" then
      return {status = "Degraded", message = stalled.message}
    end

    -- A gate may hold a change for days, as a paused rollout waits.
    local held = {TooNew = true, AwaitingPromotion = true, OutsideWindow = true, AwaitingApproval = true}
    if held[ready.reason] then
      return {status = "Suspended", message = ready.message}
    end

    -- Degraded fails a sync. So a change that is under way, or that waits for what may yet come, is Progressing even
    -- while the objects are unhealthy: it may be their cure.
    local awaited = {DependencyNotReady = true, ReferenceNotFound = true, NamespaceMissing = true, SourceUnreachable = true}
    if ready.status == "Unknown" or awaited[ready.reason] then
      return {status = "Progressing", message = ready.message}
    end
    if ready.status == "False" then
      return {status = "Degraded", message = ready.message}
    end

    if healthy.status == "False" then
      return {status = "Degraded", message = healthy.message}
    end
    if healthy.reason == "Progressing" then
      return {status = "Progressing", message = healthy.message}
    end
    if healthy.reason == "HealthUnknown" then
      return {status = "Unknown", message = healthy.message}
    end
    return {status = "Healthy", message = ready.message}
  resource.customizations.health.helmward.io_ChartSource: |
    local awaited = {Progressing = true, ReferenceNotFound = true, SourceUnreachable = true}
    if obj.status and obj.status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(obj.status.conditions or {}) do
        if condition.type == "Ready" then
          if condition.status == "True" then
            return {status = "Healthy", message = condition.message}
          end
          return {status = awaited[condition.reason] and "Progressing" or "Degraded", message = condition.message}
        end
      end
    end
    return {status = "Progressing", message = "waiting for Helmward to see this spec"}
  resource.customizations.health.helmward.io_HelmReleasePolicy: |
    if obj.status and obj.status.observedGeneration == obj.metadata.generation then
      for _, condition in ipairs(obj.status.conditions or {}) do
        if condition.type == "Ready" then
          if condition.status ~= "True" then
            return {status = "Degraded", message = condition.message}
          end
          -- A policy that releases violate is doing its work.
          local violations = obj.status.violationCount or 0
          if violations > 0 then
            return {status = "Healthy", message = condition.message .. "; releases that violate it: " .. violations}
          end
          return {status = "Healthy", message = condition.message}
        end
      end
    end
    return {status = "Progressing", message = "waiting for Helmward to see this spec"}
